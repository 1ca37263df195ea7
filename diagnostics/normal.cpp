#include "diagnostics/normal.hpp"

#include <cmath>
#include <numbers>

namespace warpfrog::diagnostics {
namespace {

double density(double z) { return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2; }

// The quantile at Phi(z) + step * density(z), by its Taylor series.
double advance(double z, double step) {
  const double third = (1 + 2 * z * z) / 6;
  const double fourth = z * (7 + 6 * z * z) / 24;
  return z + step * (1 + step * (z / 2 + step * (third + step * fourth)));
}

}  // namespace

double normal_quantile(double probability) {
  if (probability > 0.5) return -normal_quantile(1 - probability);
  // The start is within 0.004 (Abramowitz and Stegun 26.2.22), and each step has fifth order.
  const double t = std::sqrt(-2 * std::log(probability));
  double z = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
  for (int i = 0; i < 2; ++i)
    z = advance(z, (probability - std::erfc(-z / std::numbers::sqrt2) / 2) / density(z));
  return z;
}

// Most ranks are so close that one exact quantile serves many neighbours, to within 1e-14.
std::vector<double> normal_scores(std::size_t size) {
  if (size == 0) return {};
  std::vector<double> scores(2 * size - 1);
  const double spacing = 0.5 / (static_cast<double>(size) + 0.25);
  for (std::size_t i = 0; i + 1 < size;) {
    const double anchor = normal_quantile((static_cast<double>(i) + 1.25) * spacing);
    const double stride = spacing / density(anchor);
    const double reach = 1e-3 / (1 - anchor);
    for (double step = 0; step < reach && i + 1 < size; step += stride, ++i) {
      scores[i] = advance(anchor, step);
      scores[scores.size() - 1 - i] = -scores[i];
    }
  }
  return scores;
}

}  // namespace warpfrog::diagnostics
