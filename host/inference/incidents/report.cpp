#include "host/inference/incidents/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

// Further lines get no warning, but are still in the returned list.
constexpr std::size_t most_warnings_of_a_kind = 5;

void add_by_line(std::vector<Rejections>& lines, const Rejections& more) {
  const auto same = std::ranges::find_if(lines, [&](const Rejections& line) {
    return line.place == more.place && (!more.place.empty() || line.cause == more.cause);
  });
  if (same == lines.end()) return lines.push_back(more);
  same->in_warmup += more.in_warmup;
  same->in_sampling += more.in_sampling;
  same->in_generated_quantities += more.in_generated_quantities;
}

// Appends `sentence(count)` with the place and the cause, for the lines that have the highest such counts.
template <class Sentence>
void warn_of(std::vector<Rejections> lines, std::size_t Rejections::*count, Verdict& verdict,
             Sentence sentence) {
  std::ranges::stable_sort(lines, std::greater(), count);
  lines.resize(std::min(lines.size(), most_warnings_of_a_kind));
  for (const Rejections& line : lines) {
    if (line.*count == 0) return;
    verdict.warnings.push_back(fmt::format("{}{}{}. For example: {}", sentence(line.*count),
                                           line.place.empty() ? "" : " at ", line.place, line.cause));
  }
}

}  // namespace

std::vector<Rejections> report_incidents(const ChainIncidents& chains, const DrawIncidents& draws,
                                         std::size_t all_draws, Verdict& verdict) {
  draws.print();
  std::vector<Rejections> points, generated;
  for (const Rejections& each : chains.rejections()) add_by_line(points, each);
  for (const Rejections& each : draws.rejections()) add_by_line(generated, each);
  // Nearly every run overflows somewhere in the first steps of warm-up, so those are only listed.
  warn_of(points, &Rejections::in_sampling, verdict, [](std::size_t count) {
    return fmt::format("After warm-up, the model rejected {}", counted(count, "proposal"));
  });
  warn_of(generated, &Rejections::in_generated_quantities, verdict, [&](std::size_t count) {
    return fmt::format("Generated quantities are NaN in {} of {}, because they failed", count,
                       counted(all_draws, "draw"));
  });
  for (const Rejections& each : generated) add_by_line(points, each);
  return points;
}

}  // namespace warpfrog
