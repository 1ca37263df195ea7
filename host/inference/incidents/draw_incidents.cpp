#include "host/inference/incidents/draw_incidents.hpp"

#include <algorithm>

#include "host/inference/incidents/explain.hpp"
#include "kernels/math/checks.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

// After a branch, the interpreter draws other random numbers than a kernel does. It may then need many tries
// to meet the same failure, and takes them at the points of these draws.
constexpr std::size_t kept_examples = 16;
constexpr std::size_t most_tries = 512;

}  // namespace

int DrawIncidents::code_of(const std::string& message) {
  constexpr std::size_t codes = 1 << 29;
  return 2 * static_cast<int>(1 + std::hash<std::string>()(rejections_of(message).place) % codes);
}

void DrawIncidents::add_failure(int code, std::span<const double> inputs) {
  Failures& own = failures_[code];
  if (++own.draws <= kept_examples) own.examples.emplace_back(inputs.begin(), inputs.end());
}

void DrawIncidents::add_print(std::span<const double> inputs) {
  if (prints_.size() < PrintBudget::most_lines) prints_.emplace_back(inputs.begin(), inputs.end());
}

void DrawIncidents::interpret(const Inputs& inputs, std::uint64_t other_stream) const {
  std::size_t elements = 0;
  for (const Variable& variable : model_->output_variables()) elements += element_count(variable.dims);
  std::vector<double> outputs(elements);
  const std::size_t dimension = model_->dimension();
  model_->interpret_outputs(std::span(inputs).first(dimension), static_cast<std::uint32_t>(inputs[dimension]),
                            static_cast<std::uint64_t>(inputs.back()) + other_stream, outputs);
}

std::string DrawIncidents::explain(int code, const Failures& failures) const {
  const std::size_t examples = failures.examples.size();
  for (std::size_t attempt = 0; attempt < most_tries; ++attempt) {
    Replay replay(0);
    try {
      interpret(failures.examples[attempt % examples], attempt / examples);
    } catch (const UserError&) {
      // The fault is real only if the kernel reported one. Otherwise just this replay has reached it.
      if (math::is_fault(code)) throw;
    }
    if (!replay.failure.empty()) return replay.failure;
  }
  return "a check failed that the interpreter passes";
}

void DrawIncidents::stop_at_faults() const {
  for (const auto& [code, failures] : failures_) {
    if (math::is_fault(code)) explain(code, failures);
  }
}

void DrawIncidents::print() const {
  PrintBudget budget;
  for (auto draw = prints_.begin(); draw != prints_.end() && !budget.is_spent(); ++draw) {
    Replay replay(budget.lines_left);
    interpret(*draw);
    budget.write(replay, "generated quantities");
  }
}

std::vector<Rejections> DrawIncidents::rejections() const {
  std::vector<Rejections> all;
  // Without generated quantities, a check that a draw fails by rounding alone spoils nothing.
  if (std::ranges::count(model_->output_variables(), Variable::Role::generated_quantity, &Variable::role) ==
      0)
    return all;
  for (const auto& [code, failures] : failures_)
    all.emplace_back(rejections_of(explain(code, failures))).in_generated_quantities = failures.draws;
  return all;
}

}  // namespace warpfrog
