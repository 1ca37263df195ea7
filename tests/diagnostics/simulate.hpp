#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

// A generator whose numbers are the same with every standard library.
class Noise {
 public:
  explicit Noise(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15) {}

  double uniform() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (static_cast<double>(state_ >> 12) + 0.5) * 0x1p-52;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

// Stationary autoregressive chains with standard normal margins.
struct Simulated {
  std::size_t variables;
  std::size_t chains;
  std::size_t draws;
  std::vector<double> data;

  Simulated(std::size_t variables, std::size_t chains, std::size_t draws, double correlation,
            std::uint64_t seed)
      : variables(variables), chains(chains), draws(draws), data(variables * chains * draws) {
    Noise noise(seed);
    const double innovation = std::sqrt(1 - correlation * correlation);
    double* x = data.data();
    for (std::size_t i = 0; i < variables * chains * draws; ++i) {
      x[i] = i % draws == 0 ? noise.normal() : correlation * x[i - 1] + innovation * noise.normal();
    }
  }

  double& at(std::size_t variable, std::size_t chain, std::size_t draw) {
    return data[(variable * chains + chain) * draws + draw];
  }

  // Replaces each draw x of a variable by `f(x, chain, draw)`.
  template <class F>
  void transform(std::size_t variable, F f) {
    double* x = &at(variable, 0, 0);
    for (std::size_t i = 0; i < chains * draws; ++i) x[i] = f(x[i], i / draws, i % draws);
  }

  DrawsView view() const { return DrawsView::dense(data.data(), variables, chains, draws); }
};

}  // namespace warpfrog
