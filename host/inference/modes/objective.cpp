#include "host/inference/modes/objective.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "host/support/stop.hpp"

namespace warpfrog::modes {
namespace {

// Near the cube root of a double's precision, where the errors of rounding and of truncation balance.
constexpr double relative_difference = 1e-5;

Eigen::Map<const Eigen::VectorXd> as_vector(std::span<const double> x) { return {x.data(), std::ssize(x)}; }

}  // namespace

Densities Objective::operator()(std::span<const double> points) {
  throw_if_stopped();
  const std::size_t count = points.size() / dimension_;
  if (count == 0) return {};
  evaluations_ += count;
  Densities densities = evaluate_(points.data(), count);
  for (std::size_t k = 0; k < count; ++k) {
    double& log_density = densities.log_densities[k];
    if (!std::isfinite(log_density + as_vector(row_of(densities.gradients, k, dimension_)).sum()))
      log_density = -HUGE_VAL;
  }
  return densities;
}

Objective::Evaluate with_differences(Objective::Evaluate evaluate, std::size_t dimension,
                                     std::size_t continuous) {
  return [evaluate = std::move(evaluate), dimension, continuous](const double* points, std::size_t count) {
    Densities densities{std::vector<double>(count), std::vector<double>(count * dimension)};
    std::vector<double> stencil;
    for (std::size_t k = 0; k < count; ++k) {
      const double* const centre = points + k * dimension;
      const auto width = [&](std::size_t i) { return relative_difference * (1 + std::abs(centre[i])); };
      stencil.clear();
      for (std::size_t row = 0; row <= 2 * continuous; ++row)
        stencil.insert(stencil.end(), centre, centre + dimension);
      for (std::size_t i = 0; i < continuous; ++i) {
        stencil[2 * i * dimension + i] += width(i);
        stencil[(2 * i + 1) * dimension + i] -= width(i);
      }
      const std::vector<double> values = evaluate(stencil.data(), 2 * continuous + 1).log_densities;
      densities.log_densities[k] = values.back();
      for (std::size_t i = 0; i < continuous; ++i)
        densities.gradients[k * dimension + i] = (values[2 * i] - values[2 * i + 1]) / (2 * width(i));
    }
    return densities;
  };
}

double dot(std::span<const double> a, std::span<const double> b) { return as_vector(a).dot(as_vector(b)); }

void add_multiple(std::span<double> sum, double factor, std::span<const double> x) {
  Eigen::Map<Eigen::VectorXd>(sum.data(), std::ssize(sum)) += factor * as_vector(x);
}

}  // namespace warpfrog::modes
