#include <algorithm>

#include "models/library/checks.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/functions/integers.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

enum class Direction { ascending, descending };

struct Item {
  Real value;
  Real index;
};

Real strictly_before(Real a, Real b, Direction direction) {
  return direction == Direction::ascending ? a < b : a > b;
}

void put_in_order(Item& a, Item& b, Direction direction) {
  const Real exchange =
      strictly_before(b.value, a.value, direction) || (a.value == b.value && b.index < a.index);
  const Item first{select(exchange, b.value, a.value), select(exchange, b.index, a.index)};
  b = {select(exchange, a.value, b.value), select(exchange, a.index, b.index)};
  a = first;
}

// A bitonic network, whose comparisons do not depend on the values. Each merge starts by comparing mirrored
// positions, so that every exchange points the same way and positions past the end can be left out.
void sort_by_network(std::span<Item> items, Direction direction) {
  const auto compare_all = [&](std::size_t flipped_bits) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::size_t partner = i ^ flipped_bits;
      if (partner > i && partner < items.size()) put_in_order(items[i], items[partner], direction);
    }
  };
  for (std::size_t run = 1; run < items.size(); run *= 2) {
    compare_all(2 * run - 1);
    for (std::size_t gap = run / 2; gap > 0; gap /= 2) compare_all(gap);
  }
}

// Equal values keep their order.
std::vector<Real> sorted(const Value& x, Direction direction, Real Item::*part) {
  std::vector<Item> items;
  for (const Real element : x.elements()) {
    const Real is_number = !is_nan(element);
    require_value(is_number, "an element", element, "a number");
    items.push_back({select(is_number, element, 0), Real::data(static_cast<double>(items.size() + 1))});
  }
  if (x.is_known()) {
    std::ranges::stable_sort(items, [&](const Item& a, const Item& b) {
      return strictly_before(a.value, b.value, direction).value() != 0;
    });
  } else {
    sort_by_network(items, direction);
  }
  std::vector<Real> result;
  for (const Item& item : items) result.push_back(item.*part);
  return result;
}

// The position counts from 0 and need not be known. The caller checks its range.
Real element_at(std::span<const Real> x, Real position) {
  if (position.is_known()) {
    const double index = position.value();
    return index >= 0 && index < static_cast<double>(x.size()) ? x[static_cast<std::size_t>(index)]
                                                               : not_a_number;
  }
  std::vector<Real> terms;
  for (int i = 0; i < std::ssize(x); ++i) terms.push_back(select(position == Real::data(i), x[i], 0));
  return sum(terms);
}

Value rank(Arguments x) {
  const Real index = x[1].scalar();
  require_value(index >= 1 && index <= Real::data(x[0].size()), "the index", index, "between 1 and the size");
  const Real pivot = element_at(x[0].elements(), index - 1);
  std::vector<Real> smaller;
  for (const Real element : x[0].elements()) smaller.push_back(element < pivot);
  return {sum(smaller), Kind::integer};
}

// Type 7 of Hyndman and Fan (1996), R's default.
Value quantile(Arguments x) {
  require_elements(x[0], "the sample");
  const std::vector<Real> ascending = sorted(x[0], Direction::ascending, &Item::value);
  std::vector<Real> result;
  for (const Real probability : x[1].elements()) {
    require_value(probability >= 0 && probability <= 1, "the probability", probability, "between 0 and 1");
    const Real position = probability * Real::data(x[0].size() - 1);
    const Real fraction = position - floor(position);
    const Real below = element_at(ascending, floor(position));
    result.push_back((1 - fraction) * below + times_or_zero(fraction, element_at(ascending, ceil(position))));
  }
  return x[1].is_scalar() ? Value(result[0]) : Value::vector(std::move(result), Kind::real);
}

void add_sorts(Library& library, const std::string& suffix, Direction direction) {
  library.add("sort_" + suffix, keeps_sequence_type,
              [direction](Arguments x) { return with_kind_of(x[0], sorted(x[0], direction, &Item::value)); });
  library.add("sort_indices_" + suffix,
              "array[] int(array[] real); array[] int(vector); array[] int(row_vector)",
              [direction](Arguments x) {
                return Value::vector(sorted(x[0], direction, &Item::index), Kind::integer);
              });
}

}  // namespace

void add_sorting_functions(Library& library) {
  add_sorts(library, "asc", Direction::ascending);
  add_sorts(library, "desc", Direction::descending);
  library.add("rank", "int(array[] real, int); int(vector, int); int(row_vector, int)", rank);
  library.add("quantile", "real(reals, real); array[] real(reals, array[] real)", quantile);
}

}  // namespace warpfrog
