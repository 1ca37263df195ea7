#include "models/graph/plan/compress.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "models/graph/hash.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::plan {
namespace {

namespace op = operations;
using Rows = std::vector<int>;
using Numbers = std::vector<double>;

constexpr int not_quadratic = 3;

int degree_of(const Primitive* primitive, std::span<const int> x) {
  const int highest = *std::max_element(x.begin(), x.end());
  if (primitive == &op::add || primitive == &op::subtract || primitive == &op::negate) return highest;
  if (primitive == &op::multiply || primitive == &op::times_or_zero) return x[0] + x[1];
  if (primitive == &op::square) return 2 * x[0];
  if ((primitive == &op::divide && x[1] == 0) || (primitive == &op::select && x[0] == 0)) return highest;
  return highest == 0 ? 0 : not_quadratic;
}

// The degree of the body as a polynomial in the given columns.
int degree_in(const Loop& loop, const std::vector<int>& columns) {
  std::vector<int> degrees(loop.body.size()), operands;
  for (const int column : columns) degrees[column] = 1;
  const auto degree = [&](Real x) { return x.is_known() ? 0 : degrees[x.id()]; };
  for (NodeId id = loop.body.inputs(); id < loop.body.size(); ++id) {
    operands.clear();
    for (const Real x : loop.body.operands(id)) operands.push_back(degree(x));
    degrees[id] = std::min(not_quadratic, degree_of(loop.body.node(id).primitive, operands));
  }
  return degree(loop.holds) > 0 ? not_quadratic : degree(loop.result);
}

// A mean of zero would hide a factor that is not finite, which rejects the point in the rows themselves.
bool may_cancel_a_factor(const Loop& loop, int column) {
  std::vector<bool> depends(loop.body.size());
  depends[column] = true;
  const auto is_dependent = [&](Real x) { return !x.is_known() && depends[x.id()]; };
  bool is_factor = false;
  for (NodeId id = loop.body.inputs(); id < loop.body.size(); ++id) {
    const auto operands = loop.body.operands(id);
    depends[id] = std::ranges::any_of(operands, is_dependent);
    is_factor |= loop.body.node(id).primitive == &op::times_or_zero && is_dependent(operands[0]);
  }
  if (!is_factor) return false;
  const auto [least, most] = std::ranges::minmax(loop.columns[column].numbers.entries());
  return least < 0 && most > 0;
}

// Sets of rows that agree in every one of `keys`, in order of first appearance.
std::vector<Rows> find_buckets(const Loop& loop, const std::vector<int>& keys) {
  const auto entry = [&](int key, int row) {
    const Column& column = loop.columns[key];
    return column.is_slot() ? column.nodes[row] : std::bit_cast<std::uint64_t>(column.numbers[row]);
  };
  std::vector<std::uint64_t> hashes(loop.size);
  for (const int key : keys) {
    for (int row = 0; row < loop.size; ++row) hashes[row] = mix_hash(hashes[row], entry(key, row));
  }
  std::vector<Rows> buckets;
  std::vector<int> table(std::bit_ceil(2 * hashes.size()), -1);
  for (int row = 0; row < loop.size; ++row) {
    const auto differs = [&](int other) {
      return hashes[other] != hashes[row] || std::any_of(keys.begin(), keys.end(), [&](int key) {
               return entry(key, other) != entry(key, row);
             });
    };
    std::size_t i = mix_hash(hashes[row], 0) % table.size();
    while (table[i] >= 0 && differs(buckets[table[i]][0])) i = (i + 1) % table.size();
    if (table[i] < 0) {
      table[i] = static_cast<int>(buckets.size());
      buckets.emplace_back();
    }
    buckets[table[i]].push_back(row);
  }
  return buckets;
}

// The second pass keeps the digits of data that lies far from zero.
double mean_of(const Series<double>& column, const Rows& rows) {
  double mean = 0;
  for (int pass = 0; pass < 2; ++pass) {
    double excess = 0;
    for (const int row : rows) excess += column[row] - mean;
    mean += excess / static_cast<double>(rows.size());
  }
  return mean;
}

// The columns of R in the QR factorisation, by modified Gram-Schmidt, whose R is backward stable.
std::vector<Numbers> triangular_factor(std::vector<Numbers> columns) {
  std::vector<Numbers> factor(columns.size(), Numbers(columns.size()));
  for (std::size_t k = 0; k < columns.size(); ++k) {
    Numbers& q = columns[k];
    const double norm = factor[k][k] = std::sqrt(std::transform_reduce(q.begin(), q.end(), q.begin(), 0.0));
    if (norm == 0) continue;
    for (double& each : q) each /= norm;
    for (std::size_t j = k + 1; j < columns.size(); ++j) {
      const double along = factor[j][k] = std::transform_reduce(q.begin(), q.end(), columns[j].begin(), 0.0);
      for (std::size_t i = 0; i < q.size(); ++i) columns[j][i] -= along * q[i];
    }
  }
  return factor;
}

// Returns R for the centred columns. Rows join the factor in batches that fit in the cache.
std::vector<Numbers> centred_factor(const std::vector<Series<double>>& columns, const Numbers& means,
                                    const Rows& rows) {
  constexpr std::size_t batch = 512;
  std::vector<Numbers> factor(columns.size());
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const auto part = std::span(rows).subspan(first, std::min(batch, rows.size() - first));
    for (std::size_t j = 0; j < columns.size(); ++j) {
      factor[j].reserve(factor[j].size() + part.size());
      for (const int row : part) factor[j].push_back(columns[j][row] - means[j]);
    }
    factor = triangular_factor(std::move(factor));
  }
  return factor;
}

// Appends `count` entries to each of `results`, with the means that the columns have in `rows`. If count > 1
// the covariances match too: R is rotated by Helmert's contrasts, which are orthonormal and sum to zero.
void match_moments(const std::vector<Series<double>>& columns, const Rows& rows, std::size_t count,
                   std::vector<Numbers>& results) {
  const double scale = std::sqrt(static_cast<double>(count) / static_cast<double>(rows.size()));
  Numbers means;
  for (const Series<double>& column : columns) means.push_back(mean_of(column, rows));
  const std::vector<Numbers> factor =
      count > 1 ? centred_factor(columns, means, rows) : std::vector<Numbers>();
  for (std::size_t j = 0; j < columns.size(); ++j) {
    Numbers offsets(count);
    for (std::size_t k = 1; k < count; ++k) {
      const double step = scale * factor[j][k - 1] / std::sqrt(static_cast<double>(k * (k + 1)));
      for (std::size_t i = 0; i < k; ++i) offsets[i] += step;
      offsets[k] -= static_cast<double>(k) * step;
    }
    for (const double offset : offsets) results[j].push_back(means[j] + offset);
  }
}

struct Reduction {
  std::vector<int> summed;
  std::vector<Rows> buckets;
  std::size_t rows_per_bucket = 1;
  std::size_t rows = 0;
};

Reduction find_reduction(const Loop& loop, int degree) {
  constexpr double largest_summed = 1e100;  // The squares of summed data must not overflow.
  Reduction reduction;
  std::vector<int> keys;
  for (int k = 0; k < std::ssize(loop.columns); ++k) {
    const Column& column = loop.columns[k];
    if (column.is_uniform()) continue;
    reduction.summed.push_back(k);
    const auto is_tame = [](double x) { return std::abs(x) < largest_summed; };
    if (column.is_number() && degree_in(loop, reduction.summed) <= degree &&
        std::ranges::all_of(column.numbers.entries(), is_tame) && !may_cancel_a_factor(loop, k))
      continue;
    reduction.summed.pop_back();
    keys.push_back(k);
  }
  if (degree == 2) reduction.rows_per_bucket += reduction.summed.size();
  reduction.buckets = find_buckets(loop, keys);
  for (const Rows& bucket : reduction.buckets)
    reduction.rows += std::min(bucket.size(), reduction.rows_per_bucket);
  return reduction;
}

void reduce(Loop& loop, const Reduction& reduction) {
  std::vector<Series<double>> columns;
  for (const int k : reduction.summed) columns.push_back(loop.columns[k].numbers);
  std::vector<Numbers> results(columns.size());
  Rows order;
  for (const Rows& bucket : reduction.buckets) {
    const std::size_t count = std::min(bucket.size(), reduction.rows_per_bucket);
    order.resize(order.size() + count, bucket[0]);
    loop.weights.resize(order.size(), static_cast<double>(bucket.size()) / static_cast<double>(count));
    if (count < bucket.size()) {
      match_moments(columns, bucket, count, results);
      continue;
    }
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (const int row : bucket) results[j].push_back(columns[j][row]);
    }
  }
  loop.reorder(order);
  for (std::size_t j = 0; j < columns.size(); ++j)
    loop.columns[reduction.summed[j]].numbers = Series(std::move(results[j]));
}

}  // namespace

void compress_rows(Loop& loop) {
  constexpr double worthwhile = 0.8;
  const auto is_product = [](const Column& column) { return !column.matrix.empty(); };
  if (loop.size <= short_sum || std::ranges::any_of(loop.columns, is_product)) return;
  const Reduction linear = find_reduction(loop, 1), quadratic = find_reduction(loop, 2);
  const Reduction& best = quadratic.rows < linear.rows ? quadratic : linear;
  if (static_cast<double>(best.rows) < worthwhile * loop.size) reduce(loop, best);
}

}  // namespace warpfrog::plan
