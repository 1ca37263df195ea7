// Small models whose posteriors are known without any of warpfrog's own code.
#pragma once

#include <string>
#include <vector>

#include "models/stan/model.hpp"

namespace warpfrog {

struct KnownPosterior {
  struct Moments {
    double mean;
    double sd;
  };

  Model model;
  std::vector<Moments> outputs;
};

// A logistic regression whose rows cannot be merged, a bounded parameter, and a generated quantity.
KnownPosterior small_posterior();

// A linear regression that is wide enough for batched products.
KnownPosterior wide_posterior();

}  // namespace warpfrog
