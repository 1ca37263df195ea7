// Stan's indexes, which count from 1, applied to values.
#pragma once

#include <functional>
#include <optional>

#include "models/library/value.hpp"

namespace warpfrog::stan {

struct Index {
  enum class Form { single, range, list };

  Form form = Form::single;
  // A single index, or the start of a range.
  Real first = 1;
  // Empty for a range that runs to the end.
  std::optional<Real> last;
  std::optional<Value> list;
};

// Where the element with these indexes is stored, or -1 if one of them is not known.
int element_offset(const Value& container, std::span<const Real> indexes);

// A single index that is not known becomes a chain of selects, which may choose among at most
// `max_choices` elements.
Value read_indexed(const Value& container, std::span<Index> indexes, int max_choices);

// Up to this many choices, a chain of selects is as fast as a load from a table.
constexpr int fewest_table_entries = 33;

// Like `read_indexed`, but by table look-up, for a known container and unknown indexes with many choices.
std::optional<Value> look_up_indexed(const Value& container, std::span<const Index> indexes);

// Calls `store(offset, element)` for each element that assigning `value` would change. No tuples.
void write_indexed(const Value& container, std::span<Index> indexes, const Value& value, int max_choices,
                   const std::function<void(int, Real)>& store);

}  // namespace warpfrog::stan
