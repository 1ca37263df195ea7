#include "models/stan/run/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "models/graph/checks.hpp"
#include "models/graph/replay.hpp"
#include "models/stan/run/containers.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::size_t max_listed_calls = 8;

// Past this, the interpreter computes generated quantities faster than a chain of selects would.
constexpr int max_choices_in_outputs = 128;
constexpr int max_choices_in_density = 1 << 16;

std::string subject(const Expression* operation) {
  if (operation == nullptr) return "";
  if (!operation->symbol.empty()) return fmt::format("operator {}: ", operation->symbol);
  const Expression& root = root_of(*operation);
  return root.name.empty() ? "" : root.name + ": ";
}

}  // namespace

Interpreter::Interpreter(const Setting& setting, std::span<const Value> variables)
    : setting_(setting),
      globals_(setting.tree.frame_size),
      frame_(globals_.data()),
      stack_base_(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))) {
  for (std::size_t slot = 0; slot < variables.size(); ++slot) globals_[slot].value = variables[slot];
}

void Interpreter::report_to(DensityListener& listener) {
  listener_ = &listener;
  for (const Section section : {Section::data, Section::transformed_data}) {
    for (const Statement& item : setting_.tree[section]) {
      if (item.type) listener.constant(globals_[item.slot].value);
    }
  }
}

void Interpreter::settle(Section section) {
  if (data_listener_ == nullptr) return;
  for (const Statement& item : setting_.tree[section]) {
    if (item.type) data_listener_->settle(item.name, globals_[item.slot].value);
  }
}

void Interpreter::with_places(const std::function<void()>& work) {
  try {
    work();
  } catch (const DomainError& error) {
    throw DomainError(describe(error.what()));
  } catch (const Untraceable& error) {
    throw Untraceable(describe(error.what() + std::string(", which is not supported here")));
  } catch (const FatalError& error) {
    throw FatalError(describe(error.what()));
  } catch (const UserError& error) {
    throw UserError(describe(error.what()));
  } catch (const std::bad_alloc&) {
    throw FatalError(describe("there is not enough memory for this"));
  }
}

std::string Interpreter::describe(std::string_view cause) const {
  std::string text = setting_.source.describe(place_, subject(operation_) + std::string(cause));
  for (std::size_t back = 1; back <= std::min(calls_.size(), max_listed_calls); ++back) {
    const Call& call = calls_[calls_.size() - back];
    text +=
        fmt::format("\n  in '{}', called from {}", call.function->name, setting_.source.position(call.place));
  }
  if (calls_.size() > max_listed_calls)
    text += fmt::format("\n  and {} more calls", calls_.size() - max_listed_calls);
  return text;
}

// Under an unknown condition this may be only the trace's fault: a run on numbers may well stop sooner.
void Interpreter::exceed_limit(const std::string& cause) const {
  if (is_certain()) throw FatalError(cause);
  throw Untraceable(cause + " under a condition on a parameter or a random number");
}

void Interpreter::limit_steps(std::string_view what, double limit) const {
  const char* setting = std::getenv("WARPFROG_TIME_LIMITS");
  if (setting != nullptr && setting == std::string_view("0")) return;
  exceed_limit(
      fmt::format("{} more than {:.0e} steps (WARPFROG_TIME_LIMITS=0 lifts this limit)", what, limit));
}

void Interpreter::add_term(Real term, const Statement* statement) {
  const bool counts = setting_.purpose == Purpose::density;
  if (graph_ != nullptr) {
    if (counts) graph_->add_term(term);
    if (listener_ != nullptr && !iterating_) listener_->term(statement);
    return;
  }
  total_ += term.value();
  if (counts && !std::isfinite(total_))
    throw DomainError(fmt::format("this adds {} to the log density", term.value()));
}

Real Interpreter::target() {
  if (graph_ == nullptr) return Real::data(total_);
  if (iterating_ || setting_.purpose != Purpose::density) {
    throw Untraceable("the log density is read inside a loop whose length depends on a parameter");
  }
  return graph_->total();
}

int Interpreter::max_choices() const {
  return setting_.purpose == Purpose::outputs && !in_solver_ ? max_choices_in_outputs
                                                             : max_choices_in_density;
}

std::string Interpreter::message(const Statement& statement) {
  std::string text;
  for (const Expression& part : statement.expressions)
    text += part.op == Op::string ? part.name : printed(value(part));
  at(statement);
  return text;
}

// A compiled log density only tells that it reached a `print`, and the interpreter then replays that point.
// Generated quantities that print are not compiled, since a replay would draw other random numbers.
void Interpreter::print(const Statement& statement) {
  const bool is_output = setting_.purpose == Purpose::outputs;
  // Transformed parameters have already printed when the log density was evaluated.
  if (is_output && section_ != Section::generated_quantities) return;
  if (!is_running_) {
    at(statement);
    if (is_output && is_tracing_) throw Untraceable("a draw is printed");
    if (listener_ != nullptr) return;
    if (is_tracing_) setting_.prints = true;
    checks::mark_print();
  } else if (setting_.purpose == Purpose::data) {
    fmt::print(stderr, "{}\n", message(statement));
  } else if (Replay* const replay = Replay::current()) {
    replay->reached_print = true;
    if (replay->printed.size() < replay->most_lines) replay->printed.push_back(message(statement));
  }
}

}  // namespace warpfrog::stan
