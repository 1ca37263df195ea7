#pragma once

#include <cstddef>
#include <string_view>

#include "models/library/constraints.hpp"

namespace warpfrog::stan {

// A word that declares a variable, such as `simplex`.
struct TypeName {
  std::string_view name;
  Kind kind;
  Constraint::Form form;
  std::size_t min_sizes, max_sizes;
};

// Returns null if the word is not a type.
const TypeName* find_type(std::string_view word);

}  // namespace warpfrog::stan
