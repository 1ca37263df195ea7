// What `sample` and `resume` share: running the chains, and writing their fit whether they finish or are
// stopped.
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

  // Gives the options the output's folder, and the stop of the present StopScope unless they have their own.
  void adapt(SampleOptions& options) const;

  // The caller claims and begins it. It is null for an output in memory, which would not outlast a kill.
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
