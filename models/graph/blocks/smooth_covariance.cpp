#include "models/graph/blocks/smooth_covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/solvers/tiles.hpp"
#include "models/graph/graph.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::dense {
namespace {

namespace op = operations;
using solvers::packed;

constexpr int least_size = 90;  // for smaller sizes, factoring the whole matrix is as quick
constexpr int most_factors = 16;
// The largest error in a distance between the recovered points, as a share of their median gap.
constexpr double most_misplacement = 1e-10;

// A known number times powers of nodes.
struct Monomial {
  struct Power {
    NodeId base;
    int exponent;
    bool operator==(const Power&) const = default;
  };

  explicit Monomial(Real x) { multiply(x, 1, most_factors); }

  Real product_of_powers() const {
    Real product = 1;
    for (const auto [base, exponent] : powers) {
      for (int k = 0; k < std::abs(exponent); ++k)
        product *= exponent > 0 ? Real::node(base) : inv(Real::node(base));
    }
    return product;
  }

  double coefficient = 1;
  std::vector<Power> powers;

 private:
  void multiply(Real x, int exponent, int depth) {
    if (x.is_known()) {
      coefficient *= exponent == 1 ? x.value() : std::pow(x.value(), exponent);
      return;
    }
    const bool is_open = depth > 0 && std::ssize(powers) < most_factors && std::abs(exponent) <= 2;
    const Primitive* primitive = is_open ? Graph::current()->node(x.id()).primitive : nullptr;
    const std::span<const Real> operands = Graph::current()->operands(x.id());
    if (primitive == &op::multiply || primitive == &op::divide) {
      multiply(operands[0], exponent, depth - 1);
      multiply(operands[1], primitive == &op::divide ? -exponent : exponent, depth - 1);
    } else if (primitive == &op::square) {
      multiply(operands[0], 2 * exponent, depth - 1);
    } else if (primitive == &op::negate) {
      coefficient *= std::pow(-1, exponent);
      multiply(operands[0], exponent, depth - 1);
    } else {
      powers.push_back({x.id(), exponent});
    }
  }
};

// The entries below the diagonal, each as `scale` * exp(its number * `rate`).
struct Exponentials {
  Monomial scale, rate;
  std::vector<double> numbers;  // packed, with zeros on the diagonal
};

// Takes the exponential at `place` out of a product, and returns its exponent.
std::optional<Monomial> take_exponent(Monomial& product, std::size_t place) {
  if (place >= product.powers.size()) return {};
  const auto [base, exponent] = product.powers[place];
  if (exponent != 1 || Graph::current()->node(base).primitive != &op::exp) return {};
  product.powers.erase(product.powers.begin() + static_cast<std::ptrdiff_t>(place));
  return Monomial(Graph::current()->operands(base)[0]);
}

std::optional<Exponentials> match_exponentials(std::span<const Real> triangle, int size, std::size_t place) {
  std::optional<Exponentials> found;
  for (int i = 1; i < size; ++i) {
    for (int j = 0; j < i; ++j) {
      Monomial scale(triangle[packed(i, j)]);
      const std::optional<Monomial> rate = take_exponent(scale, place);
      if (!rate) return {};
      if (!found) found = {scale, *rate, {}};
      if (scale.coefficient != found->scale.coefficient || scale.powers != found->scale.powers ||
          rate->powers != found->rate.powers)
        return {};
      found->numbers.resize(packed(i + 1, 0));
      found->numbers[packed(i, j)] = rate->coefficient;
    }
  }
  return found;
}

// Returns centred points on a line that have these pairwise distances, if such points exist.
std::optional<std::vector<double>> place_on_line(const std::vector<double>& distances, int size) {
  const auto distance = solvers::symmetric(distances.data());
  int end = 0;
  for (int i = 0; i < size; ++i) end = distance(0, i) > distance(0, end) ? i : end;
  std::vector<double> points(size);
  for (int i = 0; i < size; ++i) points[i] = distance(end, i);
  const double mean = std::accumulate(points.begin(), points.end(), 0.0) / size;
  if (!std::isfinite(mean)) return {};
  for (double& point : points) point -= mean;

  std::vector<double> gaps = points;
  std::ranges::sort(gaps);
  std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
  std::erase_if(gaps, [](double gap) { return gap <= 0; });  // The first entry, a negative point, goes too.
  if (gaps.empty()) return {};
  std::ranges::sort(gaps);
  const double tolerance = most_misplacement * gaps[(gaps.size() - 1) / 2];
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) {
      if (!(std::abs(std::abs(points[i] - points[j]) - distance(i, j)) <= tolerance)) return {};
    }
  }
  return points;
}

}  // namespace

std::optional<SmoothCovariance> recognise_smooth(std::span<const Real> triangle, int size) {
  if (size < least_size) return {};
  std::optional<Exponentials> entries;
  for (std::size_t place = Monomial(triangle[packed(1, 0)]).powers.size(); place-- > 0 && !entries;)
    entries = match_exponentials(triangle, size, place);
  if (!entries) return {};
  // A number of the wrong sign has a NaN root, which makes `place_on_line` fail.
  const double sign = std::ranges::any_of(entries->numbers, [](double x) { return x < 0; }) ? -1 : 1;
  for (double& number : entries->numbers) number = std::sqrt(sign * number);
  std::optional<std::vector<double>> points = place_on_line(entries->numbers, size);
  if (!points) return {};

  SmoothCovariance smooth{
      .variance = Real::data(entries->scale.coefficient) * entries->scale.product_of_powers(),
      .rate = -sign * entries->rate.product_of_powers(),
      .points = std::move(*points),
      .noise = {}};
  for (int i = 0; i < size; ++i) smooth.noise.push_back(triangle[packed(i, i)] - smooth.variance);
  return smooth;
}

}  // namespace warpfrog::dense
