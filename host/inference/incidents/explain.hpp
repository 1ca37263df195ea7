// Runs the interpreter at a point of which a kernel gave only a code, to learn the line and the cause.
#pragma once

#include <span>
#include <string>

#include "host/inference/incidents/rejections.hpp"
#include "models/graph/replay.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// Why the point is rejected, or nothing if the interpreter, which rounds differently, accepts it. Throws
// UserError for a fault.
std::string explain_rejection(const Model& model, std::span<const double> point, int code);

// Throws UserError if `log_density`, the value at a starting point, carries the code of a fault.
void stop_at_fault(const Model& model, std::span<const double> point, double log_density);

// Splits an error message into its place and its cause. The counts are left at 0.
Rejections rejections_of(const std::string& message);

// Writes what a program prints to standard error, up to a limit.
struct PrintBudget {
  // The limit shows what a program does without scrolling the results out of sight.
  static constexpr std::size_t most_lines = 100;

  std::size_t lines_left = most_lines;
  // A loop or a solver can tell only that it may have printed, so replays are limited too.
  std::size_t replays_left = most_lines;

  bool is_spent() const { return lines_left == 0 || replays_left == 0; }
  // `source` names what printed, such as "the log density".
  void write(const Replay& replay, std::string_view source);
};

void print_log_density(const Model& model, std::span<const double> point, PrintBudget& budget);

}  // namespace warpfrog
