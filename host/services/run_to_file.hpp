// What `sample` and `resume` share: running the chains, and writing the fit, complete or not.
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

// Where the draws of a stopped run go if `fit` exists already: "model.incomplete.nc".
std::filesystem::path incomplete_path(const std::filesystem::path& fit);

std::string new_run_id();

// Empty if a stop was requested while `transformed data` ran.
std::optional<Model> bind_unless_stopped(const Program& program, const RunInputs& inputs);

class RunToFile {
 public:
  // Throws UserError for an output that cannot be written, or that is one of `sources`.
  RunToFile(std::filesystem::path output, std::vector<std::filesystem::path> sources,
            std::optional<double> checkpoint_every);

  // Sets the options' folder to the output's, and their stop to the current StopScope's unless they have one.
  void adapt(SampleOptions& options) const;

  // The caller claims and begins the checkpoint. An output in memory has none, as it cannot outlast a kill.
  Checkpoint* checkpoint() { return checkpoint_.get(); }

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
  std::unique_ptr<Checkpoint> checkpoint_;
};

}  // namespace warpfrog
