#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {
namespace {

template <class Entry>
std::vector<Entry> reordered(std::span<const Entry> entries, std::span<const int> order) {
  std::vector<Entry> result;
  result.reserve(order.size());
  for (const int i : order) result.push_back(entries[i]);
  return result;
}

template <class Entry>
void reorder_series(Series<Entry>& series, std::span<const int> order) {
  if (series.entries().size() > 1) series = Series(reordered(series.entries(), order));
}

}  // namespace

void Loop::reorder(std::span<const int> order) {
  size = static_cast<int>(order.size());
  if (kind != Kind::term) rows = reordered<NodeId>(rows, order);
  for (Column& column : columns) {
    reorder_series(column.nodes, order);
    reorder_series(column.numbers, order);
  }
}

}  // namespace warpfrog::plan
