// `density --values` as a function.
#pragma once

#include "host/services/model_jobs.hpp"
#include "models/stan/observations.hpp"

namespace warpfrog {

// With every constant. The first two add up to the log posterior of the parameters as they are declared.
struct DensityParts {
  double log_prior = 0;
  double log_likelihood = 0;
  double log_jacobian = 0;
  std::vector<double> unconstrained;
};

struct SplitDensity {
  std::vector<SourceLine> lines;
  std::vector<DensityParts> points;
};

// At each of `job.values`, which must name every parameter.
SplitDensity density_at_values(const DensityJob& job, const Notify& notify);

}  // namespace warpfrog
