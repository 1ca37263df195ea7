// Lays out the slots of a chain's memory, and the tables that all chains read.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/codegen/kernel.hpp"
#include "models/graph/plan/plan.hpp"

namespace warpfrog::codegen {

// Whatever may differ between data sets goes into the tables, and these members return the expression that
// reads it there. Such expressions use `header`, `indexes` and `numbers`.
class Layout {
 public:
  explicit Layout(const plan::Plan& plan);

  int slot(NodeId id) const { return slots_[id]; }
  std::vector<int> slots(std::span<const NodeId> nodes) const;
  // The loop that writes a node's slot, or -1 for an input.
  int writer(NodeId id) const { return writers_[id]; }
  // A loop's rows write consecutive slots.
  std::pair<int, int> slots_of(int loop) const { return {first_slots_[loop], first_slots_[loop + 1]}; }
  // The slots that have adjoints. Scratch and edges come after them.
  int shared_slots() const { return first_slots_.back(); }

  int add_scratch(std::size_t count);
  int add_edges(std::size_t count);
  // Edge `first_edge + i` adds to the adjoint of nodes[i].
  void connect_edges(int first_edge, const Series<NodeId>& nodes, std::size_t count);
  bool has_edges(int loop) const { return has_edges_[loop + 1]; }
  // Returns a statement that adds the edges of the slots [begin, end) to their adjoints.
  std::string gather_edges(const std::string& begin, const std::string& end);

  std::string integer(int value);
  std::string indexes(std::span<const int> values);
  std::string numbers(std::span<const double> values);
  // `write` fills in the `count` numbers, which start as zeros, once the table has its final size. With
  // `as_floats` they are rounded, and the expression is a pointer to floats.
  std::string numbers(std::size_t count, std::function<void(double*)> write, bool as_floats = false);
  // These return the stored values' offset from `indexes` or from `numbers`, instead of an expression.
  int store_indexes(std::span<const int> values);
  int store_numbers(std::size_t count, std::function<void(double*)> write);

  // Moves the tables and sizes into `kernel`, and returns the declarations of the three names.
  std::string finish(Kernel& kernel);

 private:
  void store_edges();

  std::vector<int> slots_, writers_, first_slots_;
  int value_slots_, adjoint_slots_;
  std::vector<std::pair<int, int>> edges_;
  std::vector<bool> has_edges_;
  std::vector<int> header_, indexes_;
  int number_count_ = 0;
  std::vector<std::pair<int, std::function<void(double*)>>> number_writers_;
};

}  // namespace warpfrog::codegen
