#include "host/inference/incidents/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/math/checks.hpp"
#include "models/graph/limits.hpp"

namespace warpfrog {
namespace {

// Interpreted solvers get about a tenth of a second to name a rejection, and seconds to prove a fault.
constexpr double solver_nodes_to_explain = 5e6;
constexpr double solver_nodes_to_prove = 2e8;

std::string replay_log_density(const Model& model, std::span<const double> point) {
  try {
    model.interpret_log_density(point);
    return "";
  } catch (const DomainError& error) {
    return error.what();
  } catch (const FatalError& error) {
    // A loop that does not end at this point only rejects it.
    return error.what();
  } catch (const Untraceable& error) {
    // A solver's function can outgrow its limits here, where every number that it reads is data.
    return error.what();
  } catch (const UserError& error) {
    throw UserError(
        fmt::format("{}\nA chain reached this error in the program, so the run has stopped.", error.what()));
  }
}

}  // namespace

std::string explain_rejection(const Model& model, std::span<const double> point, int code) {
  const Replay replay(0, math::is_fault(code) ? solver_nodes_to_prove : solver_nodes_to_explain);
  return replay_log_density(model, point);
}

void stop_at_fault(const Model& model, std::span<const double> point, double log_density) {
  const int code = math::failure_code(log_density);
  if (math::is_fault(code)) explain_rejection(model, point, code);
}

// A message begins "file:line:column: cause", and its next lines show the source.
Rejections rejections_of(const std::string& message) {
  const std::string first_line = message.substr(0, message.find('\n'));
  const auto number_before = [&](std::size_t end) {
    const std::size_t colon = first_line.find_last_not_of("0123456789", end - 1);
    return colon != std::string::npos && colon + 1 < end && first_line[colon] == ':' ? colon : 0;
  };
  for (std::size_t end = first_line.find(": ", 1); end != std::string::npos;
       end = first_line.find(": ", end + 1)) {
    const std::size_t column = number_before(end);
    if (column > 0 && number_before(column) > 0)
      return {first_line.substr(0, column), first_line.substr(end + 2)};
  }
  return {"", first_line};
}

void PrintBudget::write(const Replay& replay, std::string_view source) {
  for (const std::string& line : replay.printed) fmt::print(stderr, "{}\n", line);
  lines_left -= std::min(lines_left, replay.printed.size());
  --replays_left;
  if (is_spent())
    fmt::print(stderr, "note: print() in {} has reached its limit, and writes no more\n", source);
}

void print_log_density(const Model& model, std::span<const double> point, PrintBudget& budget) {
  Replay replay(budget.lines_left, solver_nodes_to_explain);
  try {
    replay_log_density(model, point);
  } catch (const UserError&) {
    budget.write(replay, "the log density");
    throw;
  }
  budget.write(replay, "the log density");
}

}  // namespace warpfrog
