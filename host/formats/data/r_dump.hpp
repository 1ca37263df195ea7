// The assignments that R's dump() and rstan's stan_rdump() write.
#pragma once

#include "host/formats/text/text_file.hpp"
#include "models/stan/data.hpp"

namespace warpfrog {

// R has no scalars, so a bare number may also be a vector of length one. It comes back with no dims.
Data read_r_dump(TextFile& text);

}  // namespace warpfrog
