#include "tests/stan/programs.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "models/graph/evaluate.hpp"

namespace warpfrog::testing {
namespace {

constexpr std::uint32_t seed = 7;

double interpreted(const Model& model, const Numbers& point) {
  try {
    return model.interpret_log_density(point);
  } catch (const UserError&) {
    return -HUGE_VAL;
  }
}

}  // namespace

Model model_of(const std::string& text, const Data& data) { return {Program::from_text(text), data, seed}; }

Model of_two(const std::string& body, const std::string& functions) {
  return model_of("functions {" + functions + "} parameters { real a; real b; } model {" + body + "}");
}

Numbers generate(const std::string& body, const std::string& functions) {
  return faithful_outputs(model_of("functions {" + functions + "} generated quantities {" + body + "}"), {});
}

std::string refusal(const std::string& text, const Data& data) {
  try {
    const Model model = model_of(text, data);
    model.trace_log_density();
    model.trace_outputs();
  } catch (const UserError& error) {
    return error.what();
  }
  ADD_FAILURE() << "accepted: " << text.substr(0, 200);
  return "";
}

void expect_refusal(const std::string& text, const std::string& words, const Data& data) {
  const std::string message = refusal(text, data);
  EXPECT_NE(message.find(words), std::string::npos) << "no '" << words << "' in:\n" << message;
}

double density(const Model& model, const Numbers& point) {
  const double total = evaluate(model.trace_log_density(), point).total;
  return std::isnan(total) ? -HUGE_VAL : total;
}

void expect_faithful_density(const Model& model, const std::vector<Numbers>& points) {
  constexpr double step = 1e-6;
  const Graph graph = model.trace_log_density();
  for (const Numbers& point : points) {
    SCOPED_TRACE(::testing::PrintToString(point));
    const Evaluation traced = evaluate(graph, point);
    const double expected = interpreted(model, point);
    if (expected == -HUGE_VAL) {
      EXPECT_FALSE(std::isfinite(traced.total));
      continue;
    }
    EXPECT_NEAR(traced.total, expected, 1e-10 * (1 + std::abs(expected)));
    for (std::size_t i = 0; i < point.size(); ++i) {
      Numbers above = point, below = point;
      above[i] += step;
      below[i] -= step;
      const double slope = (interpreted(model, above) - interpreted(model, below)) / (2 * step);
      EXPECT_NEAR(traced.gradient[i], slope, 1e-4 * (1 + std::abs(slope)));
    }
  }
}

Numbers faithful_outputs(const Model& model, const Numbers& point, std::uint64_t stream) {
  Numbers inputs = point;
  inputs.insert(inputs.end(), {seed, static_cast<double>(stream)});
  const Evaluation traced = evaluate(model.trace_outputs().value(), inputs);
  EXPECT_FALSE(std::isnan(traced.total));
  Numbers outputs(traced.outputs.size());
  model.interpret_outputs(point, seed, stream, outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (std::isnan(outputs[i]) && std::isnan(traced.outputs[i])) continue;
    EXPECT_NEAR(traced.outputs[i], outputs[i], 1e-10 * (1 + std::abs(outputs[i]))) << "output " << i;
  }
  return outputs;
}

}  // namespace warpfrog::testing
