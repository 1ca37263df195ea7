// Each file of this folder registers one family of Stan's functions.
#pragma once

#include "models/library/library.hpp"

namespace warpfrog {

void add_scalar_functions(Library& library);

}  // namespace warpfrog
