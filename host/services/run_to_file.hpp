// What `sample` and `resume` share: a run that ends in a fit, however it ends.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/checkpoint/checkpoint.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/output_files.hpp"

namespace warpfrog {

// For the draws of a stopped run, where `fit` is taken: "model.incomplete.nc".
std::filesystem::path incomplete_path(const std::filesystem::path& fit);

std::string new_run_id();

// Empty if a stop was requested while `transformed data` ran.
std::optional<Model> bind_unless_stopped(const Program& program, const RunInputs& inputs);

class RunToFile {
 public:
  // Throws UserError for an output that cannot be written, or that is one of `sources`.
  RunToFile(std::filesystem::path output, std::vector<std::filesystem::path> sources,
            std::optional<double> checkpoint_every);

  // Gives the options the output's folder, and the stop of the present StopScope unless they have their own.
  void adapt(SampleOptions& options) const;

  // The caller claims and begins it.
  Checkpoint& checkpoint() { return checkpoint_; }

  // `saved` may be null. With `is_written`, the run is finished and the output holds it already.
  Fit run(const Model& model, const RunInputs& inputs, const SavedRun* saved, bool is_written,
          const Notify& notify, const ProgressCallback& progress);

 private:
  void write(const OutputFiles& file, const Fit& fit, const Model& model, const RunInputs& inputs);
  void write_complete(Fit& fit, const Model& model, const RunInputs& inputs);
  void write_incomplete(Fit& fit, const Model& model, const RunInputs& inputs);

  std::filesystem::path output_;
  std::vector<std::filesystem::path> sources_;
  OutputFiles file_;
  Checkpoint checkpoint_;
};

}  // namespace warpfrog
