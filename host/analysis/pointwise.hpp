// Numbers that exist for every observation and every draw. There can be too many to hold, so they are
// computed a block of observations at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diagnostics/summary.hpp"
#include "models/stan/observations.hpp"

namespace warpfrog {

class Pointwise {
 public:
  virtual ~Pointwise() = default;

  // `block` is [observation][chain][draw], for `count` observations from `first`. The cost is proportional to
  // `count`. Cutting blocks differently changes only the rounding. Blocks of about 2^22 numbers run best.
  virtual void compute(std::size_t first, std::size_t count, std::span<double> block) = 0;
  // The same block in a GPU's memory, valid until the next call, if it can be computed and summarised there.
  virtual std::optional<DrawsView> compute_on_card(std::size_t /*first*/, std::size_t /*count*/) {
    return {};
  }

  // The observations are in data order.
  std::vector<Observation> observations;
  // Empty where the program declares `log_lik`.
  std::vector<SourceLine> lines;
  std::size_t chains = 0;
  std::size_t draws = 0;
};

struct PointwiseOptions {
  // The data variables that are observed. If empty, those on the left of a distribution.
  std::vector<std::string> observed;
  std::string device = "auto";
  // The seed of predictive draws. If it is empty, the fit's seed is used.
  std::optional<std::uint32_t> seed;
};

// Returns false for a file that another tool wrote. The next two functions need a fit that holds its model.
bool holds_model(const std::filesystem::path& fit);

// Uses the program's `log_lik` if it declares one, whether or not the fit kept it, and pairs its elements
// with observations by stan::pair_log_lik. Throws UserError, naming the line, if the observations are
// unclear.
std::unique_ptr<Pointwise> pointwise_log_likelihood(const std::filesystem::path& fit,
                                                    const PointwiseOptions& options);

// Draws of new data. Each element of a multivariate observation has its own row here, so every key has one
// value. Throws UserError, naming the line, for an observation that cannot be drawn.
std::unique_ptr<Pointwise> pointwise_predictive(const std::filesystem::path& fit,
                                                const PointwiseOptions& options);

}  // namespace warpfrog
