#include "host/analysis/doctor/known_posteriors.hpp"

#include <bit>
#include <cmath>

namespace warpfrog {
namespace {

using Numbers = std::vector<double>;

constexpr const char* small_program = R"(
data { vector[96] x; array[96] int y; }
parameters { real slope; real<lower=0> rate; }
model {
  slope ~ normal(0, 2);
  y ~ bernoulli_logit(slope * x);
  rate ~ gamma(16, 2);
}
generated quantities { real fresh = normal_rng(slope, 1); }
)";

constexpr const char* wide_program = R"(
data { matrix[64, 40] x; vector[64] y; }
parameters { vector[40] beta; }
model {
  beta ~ std_normal();
  y ~ normal(x * beta, 1);
}
)";

// The trapezoid rule is exact to rounding here, as the density is smooth and vanishes at both ends.
KnownPosterior::Moments slope_moments(const Numbers& x, const Numbers& y) {
  double mass = 0, first = 0, second = 0;
  for (int step = -200; step <= 200; ++step) {
    const double slope = step / 40.0;
    double density = std::exp(-slope * slope / 8);
    for (std::size_t i = 0; i < x.size(); ++i) density /= 1 + std::exp((1 - 2 * y[i]) * slope * x[i]);
    mass += density;
    first += density * slope;
    second += density * slope * slope;
  }
  const double mean = first / mass;
  return {mean, std::sqrt(second / mass - mean * mean)};
}

}  // namespace

KnownPosterior small_posterior() {
  constexpr int rows = 96;
  Numbers x(rows), y(rows);
  for (int i = 0; i < rows; ++i) {
    x[i] = 2 * std::sin(i + 1);
    y[i] = x[i] > 3 * std::cos(5 * i) ? 1 : 0;
  }
  const KnownPosterior::Moments slope = slope_moments(x, y);
  return {{Program::from_text(small_program), {{"x", {{rows}, x}}, {"y", {{rows}, y}}}, 1},
          {slope, {8, 2}, {slope.mean, std::hypot(slope.sd, 1)}}};
}

// The columns are those of a Hadamard matrix. They are orthogonal, so the coefficients are independent.
KnownPosterior wide_posterior() {
  constexpr int rows = 64, columns = 40;
  constexpr double precision = rows + 1;
  Numbers x, y;
  std::vector<KnownPosterior::Moments> beta(columns, {0, 1 / std::sqrt(precision)});
  for (unsigned i = 0; i < rows; ++i) {
    y.push_back(10 * std::sin(i * i));
    for (unsigned k = 0; k < columns; ++k) {
      x.push_back(std::popcount(i & (k + 1)) % 2 == 0 ? 1 : -1);
      beta[k].mean += x.back() * y.back() / precision;
    }
  }
  return {{Program::from_text(wide_program), {{"x", {{rows, columns}, x}}, {"y", {{rows}, y}}}, 1}, beta};
}

}  // namespace warpfrog
