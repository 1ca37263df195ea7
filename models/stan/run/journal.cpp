#include "models/stan/run/journal.hpp"

#include <utility>

#include "models/stan/run/containers.hpp"

namespace warpfrog::stan {
namespace {

Real& located(const Journal::Location& location) {
  return element_at(location.slot->value, location.element);
}

}  // namespace

void Journal::write(Slot& slot, int element, Real value, Real condition) {
  const Location location{slot.birth, element, &slot};
  Real& current = located(location);
  if (!identical(current, value))
    writes_.push_back({location, std::exchange(current, value), value, condition});
}

Journal::Changes Journal::undo(Mark mark) {
  Changes changes;
  for (const Write& write : std::span(writes_).subspan(mark.writes)) {
    if (write.location.birth > mark.births) continue;
    const auto [change, is_first] = changes.try_emplace(write.location);
    if (is_first) change->second = std::exchange(located(write.location), write.before);
  }
  return changes;
}

void Journal::apply(const Changes& changes) {
  for (const auto& [location, value] : changes) located(location) = value;
}

void Journal::merge(Real choice, const Changes& yes, const Changes& no, Select select) {
  for (const auto& [location, value] : yes) {
    const auto other = no.find(location);
    located(location) = select(choice, value, other == no.end() ? located(location) : other->second);
  }
  for (const auto& [location, value] : no) {
    if (!yes.contains(location)) located(location) = select(choice, located(location), value);
  }
}

void Journal::join(Mark mark, Real condition) {
  undo(mark);
  for (const Write& write : std::span(writes_).subspan(mark.writes)) {
    if (write.location.birth > mark.births) continue;
    Real& current = located(write.location);
    current =
        identical(write.condition, condition) ? write.after : select(write.condition, write.after, current);
  }
}

}  // namespace warpfrog::stan
