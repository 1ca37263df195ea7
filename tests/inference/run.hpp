#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/inference/sample.hpp"
#include "host/support/option_text.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {

// The same on every machine, which the default number of chains is not.
inline SampleOptions on_cpu(int chains = 16, std::uint32_t seed = 1) {
  return {.device = "cpu", .chains = chains, .seed = seed};
}

inline SampleResult run(const std::string& program, const SampleOptions& options = on_cpu()) {
  return sample(Model(Program::from_text(program), {}, options.seed), options);
}

inline std::size_t index_of(const SampleResult& result, const std::string& name) {
  for (std::size_t k = 0; k < result.summary.size(); ++k) {
    if (result.summary[k].name == name) return k;
  }
  throw std::out_of_range(name);
}

inline std::vector<double> draws_of(const SampleResult& result, const std::string& name) {
  return result.values.column(index_of(result, name));
}

// Within four Monte Carlo standard errors, which must themselves be small.
inline void expect_moments(const SampleResult& result, const std::string& name, double mean, double sd) {
  const Summary& summary = result.summary[index_of(result, name)].summary;
  EXPECT_NEAR(summary.mean, mean, 4 * std::min(summary.mcse_mean, 0.05 * sd)) << name;
  EXPECT_NEAR(summary.sd, sd, 4 * std::min(summary.mcse_sd, 0.05 * sd)) << name;
}

inline std::string refusal(const std::string& program, const SampleOptions& options = on_cpu()) {
  try {
    run(program, options);
  } catch (const UserError& error) {
    return spelt(error.what());
  }
  return "";
}

inline testing::AssertionResult mentions(const std::string& text, const std::string& words) {
  return testing::AssertionResult(text.find(words) != std::string::npos)
         << '"' << text << "\" lacks " << words;
}

}  // namespace warpfrog
