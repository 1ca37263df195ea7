#pragma once

#include <cstddef>
#include <string>

namespace warpfrog {

// How often one line of a program failed a check or reached `reject`.
struct Rejections {
  // The file and line, such as "model.stan:12". It is empty if they are not known, as in a C++ model.
  std::string place;
  // The message of the first failure, which names the function that refused its argument.
  std::string cause;
  // These two count the rejected points that chains tried.
  std::size_t in_warmup = 0;
  std::size_t in_sampling = 0;
  // Draws whose generated quantities failed, and are NaN.
  std::size_t in_generated_quantities = 0;
};

}  // namespace warpfrog
