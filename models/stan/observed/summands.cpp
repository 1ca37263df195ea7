#include "models/stan/observed/summands.hpp"

#include <algorithm>

#include "models/graph/integers/summands.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::stan {
namespace {

namespace op = operations;

bool has_known_factors(const Primitive& primitive, std::span<const Real> x) {
  if (&primitive != &op::dot && &primitive != &op::multiply) return false;
  for (std::size_t i = 0; i < x.size(); i += 2) {
    if (!x[i].is_known() && !x[i + 1].is_known()) return false;
  }
  return true;
}

}  // namespace

std::vector<Summand> summands(const LabelledTrace& trace, Summand whole,
                              const std::function<bool(Real)>& goes_into) {
  std::vector<Summand> found, pending = {whole};
  while (!pending.empty()) {
    const Summand part = pending.back();
    pending.pop_back();
    if ((part.value.is_known() && part.value.value() == 0) || part.weight.value() == 0) continue;
    if (part.value.is_known() || !goes_into(part.value)) {
      found.push_back(part);
      continue;
    }
    const Reach own = trace.reach(part.value);
    const Primitive& primitive = *trace.primitive(part.value);
    const std::span<const Real> x = trace.graph().operands(part.value.id());
    const Owner owner = part.is_negative() ? own.density : own.owner();
    const Owner inner = owner >= 0 && !own.has_prior ? owner : part.context;
    const auto push = [&](Real value, Real factor) {
      pending.push_back({value, part.weight * factor, inner});
    };
    if (has_known_factors(primitive, x)) {
      for (std::size_t i = x.size(); i > 0; i -= 2)
        x[i - 2].is_known() ? push(x[i - 1], x[i - 2]) : push(x[i - 2], x[i - 1]);
    } else if (op::is_linear(primitive, x)) {
      for (std::size_t i = x.size(); i-- > 0;)
        push(x[i], trace.reaches().is_subtracted(part.value.id(), i) ? -1 : 1);
    } else if (&primitive == &op::divide && x[1].is_known()) {
      push(x[0], 1 / x[1]);
    } else {
      found.push_back(part);
    }
  }
  return found;
}

std::vector<Summand> summands(const LabelledTrace& trace, Summand whole) {
  return summands(trace, whole, [&](Real x) {
    const Reach own = trace.reach(x);
    if (own.factor >= 0) return false;
    // In a trace of statements a distribution has no node of its own, and its operands have no factor.
    const auto has_factor = [&](Real operand) { return trace.reach(operand).has_factor; };
    return own.has_factor ? std::ranges::any_of(trace.graph().operands(x.id()), has_factor)
                          : own.density == several;
  });
}

std::vector<Summand> summands_of_term(LabelledTrace& trace, Summand whole) {
  const Graph::Scope scope(trace.graph());
  std::vector<Summand> found, pending = {whole};
  while (!pending.empty()) {
    const Summand next = pending.back();
    pending.pop_back();
    for (const Summand& part : summands(trace, next)) {
      const bool may_accumulate =
          trace.primitive(part.value) == &op::select && trace.reach(part.value).owner() == several;
      if (may_accumulate) trace.graph().set_site(trace.graph().node(part.value.id()).site);
      const std::optional<LastStep> last =
          may_accumulate ? split_last_step(trace.graph(), part.value) : std::nullopt;
      if (last) pending.push_back({last->earlier, part.weight, part.context});
      found.push_back({last ? last->step : part.value, part.weight, part.context});
    }
  }
  return found;
}

Real copy_share(Copier& copy, const Share& share) {
  const Real condition = copy(share.condition);
  if (condition.is_known() && condition.value() == 0) return 0;
  const Real value = copy(share.value);
  Graph::current()->set_site(share.site);
  return select(condition, share.weight * value, 0);
}

Real copy_total(Copier& copy, std::span<const Share> shares) {
  std::vector<Real> parts;
  for (const Share& share : shares) parts.push_back(copy_share(copy, share));
  return sum(parts);
}

}  // namespace warpfrog::stan
