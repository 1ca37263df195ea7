#include "host/inference/modes/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "host/inference/adaptation/spectrum.hpp"
#include "kernels/random/philox.hpp"

namespace warpfrog::modes {
namespace {

// The width of the finite differences, in scales. A narrower one would take a kink for a very narrow mode,
// and a wider one would blur strong correlations.
constexpr double weighing_width = 0.1;

// Beyond this, the eigenvalues cost more than the estimate of their product.
constexpr std::size_t most_dense_dimensions = 128;
constexpr std::size_t probes = 4, lanczos_steps = 40;

// A flat direction counts as a thousand scales long, which is a correlation of 0.999999.
constexpr double least_curvature = 1e-6;

// Differences make the curvature along a flat ridge slightly negative.
constexpr double least_curvature_of_a_peak = -0.02;

// Multiplies vectors by the scaled Hessian. They have an element for each coordinate that is not held.
class Products {
 public:
  Products(Objective& objective, const Location& location, double width)
      : objective_(objective), location_(location), width_(width), centre_(objective(location.point)) {
    for (std::size_t i = 0; i < location.scales.size(); ++i) {
      if (location.scales[i] > 0) free_.push_back(i);
    }
  }

  const std::vector<std::size_t>& free() const { return free_; }
  std::size_t size() const { return free_.size(); }
  double log_density() const { return centre_.log_densities.front(); }

  std::vector<double> scaled_gradient() const {
    std::vector<double> gradient;
    for (const std::size_t i : free_) gradient.push_back(centre_.gradients[i] * location_.scales[i]);
    return gradient;
  }

  // If the density is invalid on both sides, nothing can be measured, so `between_walls` scales the vector.
  std::vector<double> operator()(const std::vector<double>& vectors, double between_walls = 1) const {
    const std::size_t count = vectors.size() / size(), dimension = objective_.dimension();
    std::vector<double> points;
    for (std::size_t row = 0; row < 2 * count; ++row) {
      points.insert(points.end(), location_.point.begin(), location_.point.end());
      const double reach = row % 2 == 0 ? width_ : -width_;
      for (std::size_t j = 0; j < size(); ++j)
        points[row * dimension + free_[j]] +=
            reach * location_.scales[free_[j]] * vectors[row / 2 * size() + j];
    }
    const Densities sides = objective_(points);
    const auto is_valid = [&](std::size_t row) { return std::isfinite(sides.log_densities[row]); };
    const auto gradient = [&](std::size_t row) {
      return is_valid(row) ? &sides.gradients[row * dimension] : centre_.gradients.data();
    };
    std::vector<double> products(vectors.size());
    for (std::size_t k = 0; k < count; ++k) {
      const double distance = width_ * (is_valid(2 * k) + is_valid(2 * k + 1));
      const double *ahead = gradient(2 * k), *behind = gradient(2 * k + 1);
      for (std::size_t j = 0; j < size(); ++j) {
        const std::size_t i = free_[j];
        products[k * size() + j] = distance > 0 ? location_.scales[i] * (behind[i] - ahead[i]) / distance
                                                : between_walls * vectors[k * size() + j];
      }
    }
    return products;
  }

 private:
  Objective& objective_;
  const Location& location_;
  double width_;
  Densities centre_;
  std::vector<std::size_t> free_;
};

std::vector<double> dense_matrix(const Products& products) {
  constexpr std::size_t rows_per_batch = 64;
  const std::size_t size = products.size();
  std::vector<double> matrix;
  for (std::size_t first = 0; first < size; first += rows_per_batch) {
    std::vector<double> axes(std::min(rows_per_batch, size - first) * size);
    for (std::size_t row = 0; row < axes.size() / size; ++row) axes[row * size + first + row] = 1;
    const std::vector<double> rows = products(axes);
    matrix.insert(matrix.end(), rows.begin(), rows.end());
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      matrix[i * size + j] = matrix[j * size + i] = (matrix[i * size + j] + matrix[j * size + i]) / 2;
  }
  return matrix;
}

// The determinant of the scaled Hessian, with every eigenvalue taken as positive.
struct Determinant {
  double logarithm = 0;
  double least_eigenvalue = HUGE_VAL;

  void add(double eigenvalue, double multiplicity, double floor = 0) {
    logarithm += multiplicity * std::log(std::max({std::abs(eigenvalue), floor, least_curvature}));
    least_eigenvalue = std::min(least_eigenvalue, eigenvalue);
  }
};

Determinant exact_determinant(const Products& products) {
  const std::size_t size = products.size();
  const Spectrum spectrum = symmetric_spectrum(dense_matrix(products), static_cast<int>(size));
  const std::vector<double> gradient = products.scaled_gradient();
  Determinant determinant;
  for (std::size_t k = 0; k < size; ++k) {
    // The slope bounds the curvature from below, since a draw of a normal mode is seldom three sd out.
    const double slope = dot(gradient, row_of(spectrum.directions, k, size)) / 3;
    determinant.add(spectrum.variances[k], 1, slope * slope);
  }
  return determinant;
}

// Stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017). The probes are the same at every point, so part
// of its error cancels when two points are compared.
Determinant estimated_determinant(const Products& products) {
  const std::size_t size = products.size();
  RandomStream random(0, 0, 0);
  std::vector<double> present(probes * size), previous(probes * size);
  for (double& x : present) x = (random.uniform() < 0.5 ? -1 : 1) / std::sqrt(static_cast<double>(size));
  std::vector tridiagonals(probes, std::vector<double>(lanczos_steps * lanczos_steps));
  std::vector<double> norms(probes);
  for (std::size_t step = 0; step < lanczos_steps; ++step) {
    std::vector<double> next = products(present);
    for (std::size_t k = 0; k < probes; ++k) {
      const std::span<double> own(&next[k * size], size);
      double* const diagonal = &tridiagonals[k][step * lanczos_steps + step];
      if (step > 0) diagonal[-1] = *(diagonal - lanczos_steps) = norms[k];
      add_multiple(own, -norms[k], row_of(previous, k, size));
      *diagonal = dot(own, row_of(present, k, size));
      add_multiple(own, -*diagonal, row_of(present, k, size));
      norms[k] = std::sqrt(dot(own, own));
      const double inverse = norms[k] > 0 ? 1 / norms[k] : 0;
      for (double& x : own) x *= inverse;
    }
    previous = std::exchange(present, std::move(next));
  }
  Determinant determinant;
  for (const std::vector<double>& tridiagonal : tridiagonals) {
    const Spectrum nodes = symmetric_spectrum(tridiagonal, lanczos_steps);
    for (std::size_t k = 0; k < lanczos_steps; ++k) {
      const double first = nodes.directions[k * lanczos_steps];
      determinant.add(nodes.variances[k], first * first * static_cast<double>(size) / probes);
    }
  }
  return determinant;
}

}  // namespace

// Equilibration from products with random vectors (Bradley and Murray 2011).
Location with_natural_scales(Objective& objective, Location location) {
  constexpr int most_rounds = 5;
  constexpr std::size_t vectors_per_round = 4;
  // A scale may grow only slowly, because the density may be flat for a very long way.
  constexpr double least_factor = 1e-3, greatest_factor = 8, shrinking_between_walls = 1e3;
  RandomStream random(0, 0, 0);
  for (int round = 0; round < most_rounds; ++round) {
    const Products products(objective, location, weighing_width);
    const std::size_t size = products.size();
    if (size == 0 || !std::isfinite(products.log_density())) break;
    std::vector<double> vectors(vectors_per_round * size);
    for (double& x : vectors) x = (random.uniform() < 0.5 ? -1 : 1) * (0.5 + random.uniform());
    const std::vector<double> images = products(vectors, shrinking_between_walls);
    bool has_settled = true;
    for (std::size_t j = 0; j < size; ++j) {
      double squares = 0;
      for (std::size_t k = 0; k < vectors_per_round; ++k)
        squares += images[k * size + j] * images[k * size + j];
      const double factor = 1 / std::sqrt(std::sqrt(squares / vectors_per_round));
      location.scales[products.free()[j]] *= std::fmin(std::fmax(factor, least_factor), greatest_factor);
      has_settled &= factor > 1.0 / 3 && factor < 3;
    }
    if (has_settled) break;
  }
  return location;
}

std::vector<double> scaled_hessian(Objective& objective, const Location& location, double width) {
  return dense_matrix(Products(objective, location, width));
}

Weight weigh(Objective& objective, Location location) {
  location = with_natural_scales(objective, std::move(location));
  const Products products(objective, location, weighing_width);
  const double log_density = products.log_density();
  if (products.size() == 0 || !std::isfinite(log_density))
    return {log_density, log_density, std::isfinite(log_density), location.scales};
  const Determinant determinant = products.size() <= most_dense_dimensions ? exact_determinant(products)
                                                                           : estimated_determinant(products);
  double log_mass = log_density - determinant.logarithm / 2;
  for (const std::size_t i : products.free())
    log_mass += std::log(std::sqrt(2 * std::numbers::pi) * location.scales[i]);
  // At a kink the gradient does not vanish, but it is small on the scale of the kink.
  const std::vector<double> gradient = products.scaled_gradient();
  const bool is_level = std::ranges::all_of(gradient, [](double slope) { return std::abs(slope) < 0.5; });
  if (!std::isfinite(log_mass)) return {log_density, -HUGE_VAL, false, location.scales};
  return {log_density, log_mass, is_level && determinant.least_eigenvalue > least_curvature_of_a_peak,
          location.scales};
}

}  // namespace warpfrog::modes
