// Decides which loops gain from single precision and keep enough digits in it.
#pragma once

#include <string_view>
#include <vector>

#include "models/codegen/loop_code.hpp"

namespace warpfrog::codegen {

inline constexpr std::string_view single_type = "math::Single";

// Whether the rows of a loop with a body are computed as `single_type`.
bool runs_in_single(const Context& context, const plan::Loop& loop);

// Whether products with this matrix are computed as `single_type`.
bool runs_in_single(const Context& context, const std::vector<Series<double>>& matrix);

}  // namespace warpfrog::codegen
