// Tables of known numbers, which are read at a computed position in constant time.
#pragma once

#include <span>

#include "models/graph/primitive.hpp"

namespace warpfrog {

// This primitive reads an entry. Its operands are a table and a position.
extern const Primitive table_entry;

// Returns a node of the current graph that stands for these numbers, of which there must be at least one.
// Equal tables are stored once.
Real make_table(std::span<const double> numbers);

// The entry at `position`, counting from 0. The caller checks the range.
inline Real look_up(Real table, Real position) { return apply(table_entry, {table, position}); }

// If `x` is a table, returns its address as a known number, which is valid in this process while the current
// graph lives. Any other `x` is returned unchanged.
Real settle_table(Real x);

}  // namespace warpfrog
