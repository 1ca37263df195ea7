#include "host/inference/incidents/chain_incidents.hpp"

#include <algorithm>

#include "host/inference/incidents/explain.hpp"
#include "host/support/bytes.hpp"
#include "kernels/math/checks.hpp"
#include "models/stan/prints.hpp"

namespace warpfrog {
namespace {

// Where rounding decides a check, the interpreter fails it at only some of the kernel's points.
constexpr int examples_per_replay = 4;

// This code counts the failures that found no slot, because their chain had met several others in the launch.
constexpr int crowded_out = 0;

std::size_t point_width(const Launch& launch) { return launch.metric.dimension + launch.integers.count; }

}  // namespace

void ChainIncidents::watch(const Model& model) {
  model_ = &model;
  lines_left_ = replays_left_ = density_prints(model) ? PrintBudget::most_lines : 0;
}

Launch ChainIncidents::prepared(Launch launch) {
  // A launch with no draws only mends the integers of starts.
  if (model_ == nullptr || launch.draws == 0) return launch;
  const std::size_t slots = static_cast<std::size_t>(launch.chains) * incident_slots;
  share_block(block_, [&](auto place) {
    place(launch.incidents, slots);
    place(launch.incident_points, slots * point_width(launch));
  });
  launch.watches_prints = !PrintBudget{lines_left_, replays_left_}.is_spent();
  if (!launch.starts_are_whitened) has_printed_.clear();
  has_printed_.resize(launch.chains);
  return launch;
}

void ChainIncidents::review(const Launch& launch, std::span<const ChainTotals> totals, bool is_warmup,
                            const ToModel& to_model) {
  const auto has_any = [](const ChainTotals& own) { return own.incidents > 0; };
  const std::size_t first = std::ranges::find_if(totals, has_any) - totals.begin();
  if (first == totals.size()) return;
  const std::size_t end = totals.rend() - std::find_if(totals.rbegin(), totals.rend(), has_any);
  std::vector<Incident> slots((end - first) * incident_slots);
  download_from(block_, launch.incidents + first * incident_slots, slots.data(), slots.size());

  const auto count_of = [&](Tally& tally) -> Count& { return is_warmup ? tally.warmup : tally.sampling; };
  std::vector<Used> prints, failures;
  for (std::size_t chain = first; chain < end; ++chain) {
    i64 rest = totals[chain].incidents;
    for (int slot = 0; slot < incident_slots && rest > 0; ++slot) {
      const Incident& incident = slots[(chain - first) * incident_slots + slot];
      if (incident.count == 0) continue;
      rest -= incident.count;
      (slot == print_slot ? prints : failures).push_back({incident, chain * incident_slots + slot});
      if (slot != print_slot) count_of(tally_of(incident.code)).points += incident.count;
    }
    if (rest > 0) count_of(tally_of(crowded_out)).points += rest;
  }
  // Incidents are sorted by transition and then chain, so their order does not depend on how a launch is cut.
  const auto transition = [](const Used& slot) { return slot.incident.transition; };
  std::ranges::stable_sort(prints, {}, transition);
  std::ranges::stable_sort(failures, {}, transition);
  print(launch, prints, to_model);
  for (Tally& tally : tallies_) explain(launch, failures, tally, count_of(tally), to_model);
}

ChainIncidents::Tally& ChainIncidents::tally_of(int code) {
  const auto found = std::ranges::lower_bound(tallies_, code, {}, &Tally::code);
  return found != tallies_.end() && found->code == code ? *found : *tallies_.insert(found, {.code = code});
}

std::vector<double> ChainIncidents::point_of(const Launch& launch, const Used& slot) const {
  std::vector<double> point(point_width(launch));
  download_from(block_, launch.incident_points + slot.index * point.size(), point.data(), point.size());
  return point;
}

void ChainIncidents::print(const Launch& launch, std::span<const Used> slots, const ToModel& to_model) {
  PrintBudget budget{lines_left_, replays_left_};
  for (const Used& slot : slots) {
    const std::size_t chain = slot.index / incident_slots;
    if (budget.is_spent() || has_printed_[chain]) continue;
    has_printed_[chain] = true;
    print_log_density(*model_, to_model(point_of(launch, slot)), budget);
  }
  lines_left_ = budget.lines_left;
  replays_left_ = budget.replays_left;
}

// A solver's failure may or may not be a fault, so its check is replayed whenever its count doubles.
void ChainIncidents::explain(const Launch& launch, std::span<const Used> slots, Tally& tally, Count& count,
                             const ToModel& to_model) const {
  const bool is_fault = math::is_fault(tally.code);
  if (count.points < count.next_replay) return;
  count.next_replay = 2 * count.points;
  int examples = 0;
  for (const Used& slot : slots) {
    if (slot.incident.code != tally.code) continue;
    if (++examples > examples_per_replay || (!is_fault && !tally.message.empty())) return;
    const std::string message = explain_rejection(*model_, to_model(point_of(launch, slot)), tally.code);
    if (tally.message.empty()) tally.message = message;
  }
}

std::vector<Rejections> ChainIncidents::rejections() const {
  std::vector<Rejections> all;
  for (const Tally& tally : tallies_) {
    Rejections& own = all.emplace_back(rejections_of(tally.message));
    if (tally.code == crowded_out) own.cause = "other checks failed";
    if (own.cause.empty()) own.cause = "a check failed by rounding, or a loop ran for too long";
    own.in_warmup = tally.warmup.points;
    own.in_sampling = tally.sampling.points;
  }
  return all;
}

std::string ChainIncidents::save() const {
  ByteWriter writer;
  writer(tallies_, lines_left_, replays_left_);
  return std::move(writer).take();
}

void ChainIncidents::restore(const std::string& bytes) {
  if (bytes.empty()) return;
  std::size_t lines = 0, replays = 0;
  ByteReader reader(bytes);
  reader(tallies_, lines, replays);
  require_intact(reader.is_at_end() && std::ranges::is_sorted(tallies_, {}, &Tally::code),
                 "the counts of rejections are out of order");
  lines_left_ = std::min(lines_left_, lines);
  replays_left_ = std::min(replays_left_, replays);
}

}  // namespace warpfrog
