// The arrays of a Launch, described once for all code that moves them to a card or to another rank.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/samplers/launch.hpp"

namespace warpfrog {

// A range of consecutive chains or points.
struct Share {
  std::size_t first = 0;
  std::size_t count = 0;
};

// An array is [draws][rows][width]. Those that a launch writes have a row for each chain.
struct LaunchArray {
  bool is_read;
  bool is_written;
  std::size_t draws;
  Share rows;  // the rows that belong to the share's chains
  std::size_t width;

  std::size_t size() const { return draws * rows.count * width; }
};

// Calls `visit(pointer..., description)` for each array of `whole` that is not null. It passes the array's
// pointer in each of `launches`, and a LaunchArray that describes it for the chains of `share`.
template <class Visit, class... Launches>
void for_each_array(const Launch& whole, Share share, Visit visit, Launches&... launches) {
  const std::size_t dimension = whole.metric.dimension, draws = whole.draws, integers = whole.integers.count;
  const auto input = [](Share rows, std::size_t width) { return LaunchArray{true, false, 1, rows, width}; };
  const auto result = [&](std::size_t count, std::size_t width) {
    return LaunchArray{false, true, count, share, width};
  };
  Share partners;
  if (whole.partners.group > 0) {
    partners.first = whole.first_partner(static_cast<int>(share.first));
    partners.count = whole.first_partner(static_cast<int>(share.first + share.count - 1)) +
                     whole.partners.group - partners.first;
  }
#define WF_ARRAY(member, ...) \
  if (whole.member != nullptr) visit(launches.member..., __VA_ARGS__)
  WF_ARRAY(metric.numbers, input({0, 1}, whole.metric.size()));
  WF_ARRAY(starts, input(share, dimension));
  WF_ARRAY(step_sizes, input(share, 1));
  WF_ARRAY(constants.values, input(share, whole.constants.count));
  WF_ARRAY(partners.positions, input(partners, dimension));
  WF_ARRAY(integers.present, LaunchArray{true, true, 1, share, integers});
  WF_ARRAY(positions, result(draws, dimension));
  WF_ARRAY(gradients, result(draws, dimension));
  WF_ARRAY(stats, result(draws, 1));
  WF_ARRAY(totals, result(1, 1));
  WF_ARRAY(ends, result(1, dimension));
  WF_ARRAY(integers.draws, result(draws, integers));
  WF_ARRAY(integers.log_marginals, result(draws, 1));
  WF_ARRAY(incidents, result(1, incident_slots));
  WF_ARRAY(incident_points, result(1, incident_slots * (dimension + integers)));
#undef WF_ARRAY
}

inline Share all_chains(const Launch& launch) { return {0, static_cast<std::size_t>(launch.chains)}; }

// Makes a launch of only some chains, which gives them the same draws. It reads the whole launch's arrays,
// but the caller must give it other arrays to write.
inline Launch part_of(const Launch& whole, Share share) {
  Launch part = whole;
  part.chains = static_cast<int>(share.count);
  part.first_chain += static_cast<int>(share.first);
  for_each_array(
      whole, share, [](auto& array, const LaunchArray& shape) { array += shape.rows.first * shape.width; },
      part);
  return part;
}

// Calls `copy(offset in the part's array, offset in the whole's, count)` for each draw of a result.
template <class Copy>
void for_each_run_of(const LaunchArray& shape, const Launch& whole, Copy copy) {
  const std::size_t run = shape.rows.count * shape.width;
  if (shape.rows.count == static_cast<std::size_t>(whole.chains)) return copy(0, 0, shape.size());
  for (std::size_t draw = 0; draw < shape.draws; ++draw)
    copy(draw * run, (draw * whole.chains + shape.rows.first) * shape.width, run);
}

}  // namespace warpfrog
