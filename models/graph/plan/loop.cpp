#include "models/graph/plan/loop.hpp"

#include <algorithm>

namespace warpfrog::plan {
namespace {

template <class T>
void reorder_entries(std::vector<T>& entries, std::span<const int> order) {
  if (entries.empty()) return;
  std::vector<T> reordered;
  reordered.reserve(order.size());
  for (const int i : order) reordered.push_back(entries[i]);
  entries = std::move(reordered);
}

}  // namespace

bool Column::is_uniform() const {
  return std::all_of(nodes.begin(), nodes.end(), [&](NodeId id) { return id == nodes[0]; }) &&
         std::all_of(numbers.begin(), numbers.end(), [&](double x) { return identical(x, numbers[0]); });
}

void Loop::reorder(std::span<const int> order) {
  reorder_entries(rows, order);
  reorder_entries(weights, order);
  for (Column& column : columns) {
    reorder_entries(column.nodes, order);
    reorder_entries(column.numbers, order);
  }
}

}  // namespace warpfrog::plan
