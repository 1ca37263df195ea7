#include "models/codegen/precision.hpp"

#include <algorithm>
#include <cmath>

namespace warpfrog::codegen {
namespace {

// Short loops cost little, and are mostly transforms and priors, which hold the extreme numbers.
constexpr int fewest_rows = 16;

// A float holds the squares of numbers within this factor of 1.
constexpr double widest_scale = 1e15;
// Where numbers lie further than this many ranges from zero, as dates do, a float keeps under four digits of
// their differences.
constexpr double furthest_offset = 1e3;

bool keeps_its_digits(const Series<double>& numbers) {
  double low = HUGE_VAL, high = -HUGE_VAL, size = 0;
  for (const double x : numbers.entries()) {
    if (!std::isfinite(x)) continue;
    low = std::min(low, x);
    high = std::max(high, x);
    size = std::max(size, std::abs(x));
  }
  if (size == 0) return true;
  return size < widest_scale && size > 1 / widest_scale &&
         (low == high || size < furthest_offset * (high - low));
}

// A conversion costs as much as arithmetic on doubles, and a row converts its result and every slot it reads.
bool outweighs_conversions(const plan::Loop& loop) {
  int cost = 0, conversions = 1;
  for (NodeId id = loop.body.inputs(); id < loop.body.size(); ++id) {
    cost += loop.body.node(id).primitive->cost * std::max<int>(1, std::ssize(loop.body.operands(id)) / 2);
  }
  for (const plan::Column& column : loop.columns) conversions += !column.is_number() && !column.is_uniform();
  return cost >= 2 * conversions;
}

}  // namespace

bool runs_in_single(const Context& context, const plan::Loop& loop) {
  return context.precision == Precision::single && loop.size >= fewest_rows && outweighs_conversions(loop) &&
         std::ranges::all_of(loop.columns, keeps_its_digits, &plan::Column::numbers);
}

bool runs_in_single(const Context& context, const std::vector<Series<double>>& matrix) {
  return context.precision == Precision::single && std::ranges::all_of(matrix, keeps_its_digits);
}

}  // namespace warpfrog::codegen
