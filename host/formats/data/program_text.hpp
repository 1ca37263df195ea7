// Questions about the text of a Stan program that must be answered before it has any data to run on.
#pragma once

#include <string_view>

namespace warpfrog {

// Whether `name` stands in `expression` as a whole word.
bool mentions(std::string_view expression, std::string_view name);

// Whether the variable, or an element of it, is given an ordered_logistic or ordered_probit distribution.
bool is_ordinal_outcome(std::string_view name, std::string_view program);

}  // namespace warpfrog
