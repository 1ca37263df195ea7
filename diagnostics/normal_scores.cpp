#include "diagnostics/normal_scores.hpp"

#include "kernels/math/normal.hpp"

namespace warpfrog::diagnostics {
namespace {

// The quantile at Phi(z) + step * phi(z), by its Taylor series.
double advance(double z, double step) {
  const double third = (1 + 2 * z * z) / 6;
  const double fourth = z * (7 + 6 * z * z) / 24;
  return z + step * (1 + step * (z / 2 + step * (third + step * fourth)));
}

}  // namespace

// Most ranks are so close that one exact quantile serves many neighbours, to within 1e-12.
std::vector<double> normal_scores(std::size_t size) {
  if (size == 0) return {};
  std::vector<double> scores(2 * size - 1);
  const double spacing = 0.5 / (static_cast<double>(size) + 0.25);
  for (std::size_t i = 0; i + 1 < size;) {
    const double anchor = math::normal_quantile((static_cast<double>(i) + 1.25) * spacing);
    const double stride = spacing / math::normal_pdf(anchor);
    const double reach = 5e-3 / (1 - anchor);
    for (double step = 0; step < reach && i + 1 < size; step += stride, ++i) {
      scores[i] = advance(anchor, step);
      scores[scores.size() - 1 - i] = -scores[i];
    }
  }
  return scores;
}

}  // namespace warpfrog::diagnostics
