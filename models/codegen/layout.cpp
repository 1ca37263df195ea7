#include "models/codegen/layout.hpp"

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <numeric>

#include "kernels/blocks/dense_product.hpp"
#include "models/graph/block.hpp"

namespace warpfrog::codegen {
namespace {

// These entries come first in the header, but `store_edges` fills them in last.
enum Header { edge_starts, edge_slots, fixed_entries };

int checked_size(std::size_t size) {
  if (size > std::numeric_limits<int>::max())
    throw UserError("the model is too large: a table has more than 2^31 entries");
  return static_cast<int>(size);
}

}  // namespace

Layout::Layout(const plan::Plan& plan)
    : slots_(plan.dag.size(), -1),
      writers_(find_writers(plan.dag, plan.loops)),
      has_edges_(plan.loops.size() + 1),
      header_(fixed_entries) {
  const Graph& graph = plan.dag.graph();
  std::iota(slots_.begin(), slots_.begin() + graph.inputs(), 0);
  int next = graph.inputs();
  for (const plan::Loop& loop : plan.loops) {
    first_slots_.push_back(next);
    if (loop.kind == plan::Loop::Kind::term) continue;
    for (const NodeId id : loop.rows) {
      if (loop.kind != plan::Loop::Kind::block) {
        slots_[id] = next++;
        continue;
      }
      for (int k = 1; k <= graph.block(id).results; ++k) slots_[id + k] = next++;
    }
    if (loop.kind == plan::Loop::Kind::linear_sums) next += blocks::panel_rows;
  }
  first_slots_.push_back(next);
  value_slots_ = adjoint_slots_ = next;
}

std::vector<int> Layout::slots(std::span<const NodeId> nodes) const {
  std::vector<int> found;
  found.reserve(nodes.size());
  for (const NodeId id : nodes) found.push_back(slot(id));
  return found;
}

int Layout::add_scratch(std::size_t count) {
  return std::exchange(value_slots_, checked_size(value_slots_ + count));
}

int Layout::add_edges(std::size_t count) {
  return std::exchange(adjoint_slots_, checked_size(adjoint_slots_ + count));
}

void Layout::connect_edges(int first_edge, const Series<NodeId>& nodes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const NodeId id = nodes[i];
    edges_.emplace_back(slots_[id], first_edge++);
    has_edges_[writers_[id] + 1] = true;
  }
}

std::string Layout::gather_edges(const std::string& begin, const std::string& end) {
  return fmt::format(
      "blocks::gather_edges<T>(team, indexes + header[{}], indexes + header[{}], {}, {}, adjoint);\n",
      int{edge_starts}, int{edge_slots}, begin, end);
}

std::string Layout::integer(int value) {
  header_.push_back(value);
  return fmt::format("header[{}]", header_.size() - 1);
}

int Layout::store_indexes(std::span<const int> values) {
  indexes_.insert(indexes_.end(), values.begin(), values.end());
  return checked_size(indexes_.size()) - static_cast<int>(values.size());
}

std::string Layout::indexes(std::span<const int> values) {
  return "indexes + " + integer(store_indexes(values));
}

std::string Layout::numbers(std::span<const double> values) {
  return numbers(values.size(), [copy = std::vector(values.begin(), values.end())](double* table) {
    std::copy(copy.begin(), copy.end(), table);
  });
}

std::string Layout::numbers(std::size_t count, std::function<void(double*)> write, bool as_floats) {
  if (as_floats) {
    const auto write_floats = [count, write = std::move(write)](double* table) {
      std::vector<double> exact(count);
      write(exact.data());
      const std::vector<float> rounded(exact.begin(), exact.end());
      std::memcpy(table, rounded.data(), count * sizeof(float));
    };
    return fmt::format("reinterpret_cast<const float*>({})", numbers((count + 1) / 2, write_floats));
  }
  return "numbers + " + integer(store_numbers(count, std::move(write)));
}

int Layout::store_numbers(std::size_t count, std::function<void(double*)> write) {
  number_writers_.emplace_back(number_count_, std::move(write));
  return std::exchange(number_count_, checked_size(number_count_ + count));
}

void Layout::store_edges() {
  std::vector<int> starts(shared_slots() + 1), sorted(edges_.size());
  for (const auto& [slot, edge] : edges_) ++starts[slot + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  header_[edge_starts] = store_indexes(starts);
  for (const auto& [slot, edge] : edges_) sorted[starts[slot]++] = edge;
  header_[edge_slots] = store_indexes(sorted);
}

std::string Layout::finish(Kernel& kernel) {
  if (!edges_.empty()) store_edges();
  kernel.indexes = header_;
  kernel.indexes.insert(kernel.indexes.end(), indexes_.begin(), indexes_.end());
  kernel.numbers.resize(number_count_);
  for (const auto& [offset, write] : number_writers_) write(kernel.numbers.data() + offset);
  kernel.value_slots = value_slots_;
  kernel.adjoint_slots = adjoint_slots_;
  return fmt::format(
      "[[maybe_unused]] const int* const header = tables.indexes;\n"
      "[[maybe_unused]] const int* const indexes = header + {};\n"
      "[[maybe_unused]] const double* const numbers = tables.numbers;\n",
      header_.size());
}

}  // namespace warpfrog::codegen
