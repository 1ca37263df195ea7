#pragma once

namespace warpfrog {

// A model's data as its kernel reads it. Sizes and offsets are in `indexes` too, so that new data reuses
// the compiled kernel.
struct Tables {
  const int* indexes;
  const double* numbers;
};

}  // namespace warpfrog
