// What the interpreter does to whole values, tuples included.
#pragma once

#include <functional>
#include <string>

#include "models/library/value.hpp"

namespace warpfrog::stan {

// The array of these entries, which must agree in their sizes.
Value stack(std::span<const Value> entries);
Value matrix_of_rows(std::span<const Value> rows);

// Empty values agree whatever their sizes.
bool same_sizes(const Value& a, const Value& b);
// Throws UserError unless `value` can be assigned to something with these sizes.
void require_assignable(std::span<const int> dims, const Value& value);
void require_assignable(const Value& target, const Value& value);

// Throws Untraceable if the sizes differ.
Value select(Real condition, const Value& yes, const Value& no);
using warpfrog::select;

// The elements of a tuple are those of its members in turn.
void append_elements(const Value& value, std::vector<Real>& elements);
Real& element_at(Value& value, int index);

// Rows that differ in a literal cannot share a loop, so more than `tolerated` distinct ones become data.
void demote_literals(Value& value, std::size_t tolerated);
// Three literals allow for zeros, ones and one more constant.
constexpr std::size_t tolerated_literals = 3;

// Calls `visit(name, leaf)` for the value itself, or for each member of a tuple as "name.2".
void for_each_leaf(const Value& value, const std::string& name,
                   const std::function<void(const std::string&, const Value&)>& visit);

// Where an element is stored, given its position when the last index runs fastest.
inline std::size_t stored_position(std::size_t position, std::size_t rows, std::size_t cols) {
  if (rows == 1 || cols == 1) return position;
  const std::size_t within = position % (rows * cols);
  return position - within + within / cols + within % cols * rows;
}

// Formats the value as `print` shows it.
std::string printed(const Value& value);

}  // namespace warpfrog::stan
