// Opens a fit's model and draws, with the same data or new data.
#pragma once

#include "host/analysis/new_data.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"

namespace warpfrog {

// `changes` may give new data, and a program with the same parameters, as for `change_model`.
ChangedModel open_fit_for(stan::Wanted wanted, const std::filesystem::path& fit,
                          const PointwiseOptions& options, const ModelFiles& changes, const Notify& notify);

// Calls `open_fit_for`, for the log-likelihood and the draws of any new data.
std::shared_ptr<DrawnModel> open_fit(const std::filesystem::path& fit, const PointwiseOptions& options,
                                     const ModelFiles& changes = {}, const Notify& notify = {});

// The files that a command must not overwrite.
std::vector<std::filesystem::path> input_files(const ModelFiles& model,
                                               std::vector<std::filesystem::path> others = {});

}  // namespace warpfrog
