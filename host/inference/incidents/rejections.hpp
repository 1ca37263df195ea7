#pragma once

#include <cstddef>
#include <string>

namespace warpfrog {

// How often one line of a program failed a check or reached `reject`.
struct Rejections {
  // As "model.stan:12". Empty where it is not known, as in a C++ model.
  std::string place;
  // Of the first one, with the function that refused its argument.
  std::string cause;
  // Points that chains tried.
  std::size_t in_warmup = 0;
  std::size_t in_sampling = 0;
  // Draws whose generated quantities failed, and are NaN.
  std::size_t in_generated_quantities = 0;
};

}  // namespace warpfrog
