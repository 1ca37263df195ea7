// Traces a function of long vectors once, for one row that stands for them all (models/graph/arrays.hpp).
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "models/graph/graph.hpp"
#include "models/library/value.hpp"

namespace warpfrog {

// Each function returns nothing if the caller must go element by element, as it must for short values. Wrong
// sizes and indexes are left for the caller to report.

// `function` gets a scalar for each argument, and gives the result's element.
using RowFunction = std::function<Real(std::span<const Value>)>;
std::optional<Value> map_rows(std::span<const Value> arguments, const RowFunction& function);
std::optional<Real> sum_rows(std::span<const Value> arguments, const RowFunction& function);

// A data matrix times a vector.
std::optional<Value> multiply_rows(const Value& matrix, const Value& vector);

// source[indexes], for a source of one dimension.
std::optional<Value> gather_rows(const Value& source, const Value& indexes);

// A quick test that none of the above applies.
inline bool is_short(const Value& value) {
  const Graph* graph = Graph::current();
  return value.is_scalar() || graph == nullptr || value.size() < graph->min_array_rows();
}

}  // namespace warpfrog
