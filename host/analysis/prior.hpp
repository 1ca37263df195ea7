// The `prior` command as a function.
#pragma once

#include "host/analysis/predict.hpp"

namespace warpfrog {

struct PriorJob {
  // The program may be a fit, which brings its own data.
  ModelFiles model;
  PointwiseOptions options;
  // The number of draws or, if NUTS is needed, the effective sample size to reach.
  int draws = 4000;
  double mass = 0.9;
  std::filesystem::path output;
};

class DrawnModel;

struct PriorDraws {
  std::shared_ptr<const DrawnModel> model;
  // The fit has a verdict only if it comes from NUTS. Otherwise its draws are independent.
  Fit fit;
  // Null, with a note of the reason, where the observations cannot be drawn.
  std::unique_ptr<Pointwise> predictive;
};

// Throws UserError, with a parameter's name, for an improper prior.
PriorDraws draw_prior(const PriorJob& job, const Notify& notify);

// Replaces the model's points by draws from its prior, and returns these variables at them. Draws that memory
// cannot hold go beside `output`, which may be empty. If `draws` independent draws cannot be made, NUTS runs
// with the options `nuts`.
Fit draw_prior_variables(DrawnModel& drawn, const std::vector<Variable>& variables, int draws,
                         const SampleOptions& nuts, const std::filesystem::path& output,
                         const Notify& notify);

struct PriorResult {
  Fit fit;
  Predictions predictions;
};

// Summarises the draws too, and writes them if the job has an output.
PriorResult summarize_prior(const PriorJob& job, const Notify& notify);

}  // namespace warpfrog
