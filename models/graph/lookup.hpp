// Tables of known numbers, which are read at a computed position in constant time.
#pragma once

#include <span>

#include "models/graph/primitive.hpp"

namespace warpfrog {

// Its operands are a table and a position.
extern const Primitive table_entry;

// A node of the current graph that stands for these numbers, of which there is at least one. Equal tables are
// stored once.
Real make_table(std::span<const double> numbers);

// The entry at `position`, counting from 0. The caller checks the range.
inline Real look_up(Real table, Real position) { return apply(table_entry, {table, position}); }

// For a table, a known number that serves for it in this process, while the current graph lives. Anything
// else stays as it is.
Real settle_table(Real x);

}  // namespace warpfrog
