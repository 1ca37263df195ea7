// The built-in functions that take a user's function as their first argument.
#pragma once

#include <string_view>
#include <vector>

#include "models/library/type.hpp"

namespace warpfrog::stan {

struct SpecialForm {
  enum class Family { reduce_sum, map_rect, ode, integral, root };

  std::string_view name;
  Family family;
  // The arguments after the function. For `reduce_sum`, the first is any array.
  std::vector<Type> leading;
  // Tolerances and limits. The older forms take them last and optionally, after three shared arguments.
  std::vector<Type> controls;
  bool controls_last = false;
  // The user's function takes these, and then the shared arguments.
  std::vector<Type> callback;
  Type callback_result;
  Type result;
  bool stiff = false;
};

const std::vector<SpecialForm>& special_forms();

}  // namespace warpfrog::stan
