// A small model whose observations are known by hand, and ways to check what is derived from it.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "models/graph/evaluate.hpp"
#include "models/stan/observed/predictive.hpp"
#include "tests/stan/programs.hpp"

namespace warpfrog::testing::observed {

using Names = std::vector<std::string>;

inline const Data data = {{"y", {{3}, {0.5, 1.5, 2.5}}}, {"x", {{3}, {1, 2, 4}}}, {"k", {{3}, {0, 2, 1}}}};
// mu is 0.3 and sigma is 2.
inline const Numbers point = {0.3, std::numbers::ln2};

inline double normal(double y, double mu = 0.3) {
  return -(y - mu) * (y - mu) / 8 - std::log(8 * std::numbers::pi) / 2;
}
inline double below(double y, double mu = 0.3) { return std::erfc((mu - y) / std::sqrt(8)) / 2; }

struct Case {
  // The statements start on line 3.
  explicit Case(const std::string& statements, const Names& observed = {}, const std::string& functions = "",
                const std::string& parameters = "real mu; real<lower=0> sigma;",
                const std::string& transformed = "")
      : tagged(Program::from_text("functions {" + functions +
                                  "} data { vector[3] y; vector[3] x; array[3] int k; } transformed data {" +
                                  transformed + "}\nparameters {" + parameters + "} model {\n" + statements +
                                  "}"),
               data, 1),
        attribution(tagged, observed) {}

  Names names() const {
    Names names;
    for (const Observation& observation : attribution.observations()) names.push_back(observation.name);
    return names;
  }

  // The parts must add up to the log density, and only constants may set the scores apart from the
  // likelihood.
  Numbers log_likelihoods() const {
    const Graph scores = attribution.log_likelihoods(0, names().size(), false);
    Numbers lacking;
    for (Numbers at : {point, Numbers{0.4, 0.2}}) {
      at.resize(tagged.model.dimension(), 0.1);
      const Numbers parts = evaluate(attribution.density_parts(), at).outputs;
      EXPECT_NEAR(parts[0] + parts[1] + parts[2], density(tagged.model, at), 1e-11);
      EXPECT_NEAR(parts[0] + parts[2], evaluate(attribution.prior_density(), at).total, 1e-11);
      lacking.push_back(parts[1]);
      for (const double score : evaluate(scores, at).outputs) lacking.back() -= score;
    }
    EXPECT_NEAR(lacking[0], lacking[1], 1e-10);
    Numbers at = point;
    at.resize(tagged.model.dimension(), 0.1);
    return evaluate(scores, at).outputs;
  }

  stan::TaggedModel tagged;
  stan::Attribution attribution;
};

template <class Formula>
void expect_rows(const Case& model, Formula formula) {
  ASSERT_EQ(model.names(), (Names{"y[1]", "y[2]", "y[3]"}));
  const Numbers values = model.log_likelihoods();
  for (int n = 0; n < 3; ++n) {
    EXPECT_NEAR(values[n], formula(data.at("y").values[n], data.at("x").values[n]), 1e-12) << "row " << n;
  }
}

template <class Work>
void expect_error(Work work, const Names& words) {
  try {
    work();
    ADD_FAILURE() << "nothing was refused";
  } catch (const UserError& error) {
    for (const std::string& word : words)
      EXPECT_NE(std::string(error.what()).find(word), std::string::npos) << error.what();
  }
}

inline constexpr int draws = 2000;

// The mean of `statistic` of the outputs, within four standard errors. The seed and the draw follow `inputs`.
template <class Statistic>
void expect_mean(const Graph& graph, Numbers inputs, Statistic statistic, double expected) {
  inputs.insert(inputs.end(), {1, 0});
  double total = 0, squares = 0;
  for (int draw = 0; draw < draws; ++draw) {
    inputs.back() = draw;
    const double x = statistic(evaluate(graph, inputs).outputs);
    total += x;
    squares += x * x;
  }
  const double mean = total / draws;
  EXPECT_NEAR(mean, expected, 4 * std::sqrt((squares / draws - mean * mean) / draws));
}

template <class Statistic>
void expect_predicted(const Case& model, Statistic statistic, double expected) {
  expect_mean(
      stan::Predictive(model.attribution).draws(0, 1), point,
      [&](const Numbers& y) { return statistic(y[0]); }, expected);
}

}  // namespace warpfrog::testing::observed
