#include "host/services/run_to_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <system_error>

#include "host/analysis/rows.hpp"
#include "host/formats/checkpoint/stored_run.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {

namespace fs = std::filesystem;

fs::path incomplete_path(const fs::path& fit) {
  fs::path path = behind_link(fit);
  return path.replace_extension(".incomplete" + path.extension().string());
}

std::string new_run_id() {
  return fmt::format("{:x}-{:x}", std::chrono::system_clock::now().time_since_epoch().count(), getpid());
}

std::optional<Model> bind_unless_stopped(const Program& program, const RunInputs& inputs) {
  const StopScope scope(inputs.options.stop);
  try {
    return Model(program, inputs.data.values, inputs.options.seed);
  } catch (const Stopped&) {
    return std::nullopt;
  }
}

RunToFile::RunToFile(fs::path output, std::vector<fs::path> sources, std::optional<double> checkpoint_every)
    : output_(std::move(output)),
      sources_(std::move(sources)),
      file_("the fit", {output_}, sources_),
      checkpoint_(is_in_memory(output_) ? nullptr : std::make_unique<Checkpoint>(output_, checkpoint_every)) {
}

void RunToFile::adapt(SampleOptions& options) const {
  if (checkpoint_) options.scratch = fs::weakly_canonical(fs::absolute(output_)).parent_path();
  options.stop = own_or_ambient(options.stop);
}

Fit RunToFile::run(const Model& model, const RunInputs& inputs, const SavedRun* saved, bool is_written,
                   const Notify& notify, const ProgressCallback& progress) {
  const SampleOptions& options = inputs.options;
  try {
    Fit fit{.run = sample_from(saved, model, options, is_written ? nullptr : checkpoint_.get(), progress),
            .labels = inputs.data.labels,
            .has_verdict = true,
            .max_depth = options.depth_limit(),
            .seed = options.seed,
            .levels = inputs.data.levels};
    label_warnings(fit);
    if (is_written) return fit;
    fit.run.is_complete ? write_complete(fit, model, inputs) : write_incomplete(fit, model, inputs);
    return fit;
  } catch (const UserError&) {
    throw;
  } catch (const std::exception&) {
    if (notify && checkpoint_ && checkpoint_->holds_work()) {
      notify(fmt::format("the work so far is in {}. `{}` continues it, and takes another {} or {}",
                         checkpoint_path(output_).string(), resume_command(output_), option_name("output"),
                         option_name("device")));
    }
    throw;
  }
}

void RunToFile::write(const OutputFiles& file, const Fit& fit, const Model& model, const RunInputs& inputs) {
  const StopScope unstoppable({});
  const std::size_t numbers = fit.run.values.size() + fit.run.positions.size();
  file.write(
      [&](std::size_t, const fs::path& path) {
        make_room_in(path, static_cast<double>(numbers * sizeof(double)),
                     inputs.options.memory.value_or(HUGE_VAL));
        write_netcdf_fit(path, fit, model, inputs.data.values, inputs.options);
        if (checkpoint_) checkpoint_->make_durable(path);
      },
      [&] { return checkpoint_ ? checkpoint_->make_scratch() : fs::path(); });
}

void RunToFile::write_complete(Fit& fit, const Model& model, const RunInputs& inputs) {
  write(file_, fit, model, inputs);
  fit.file = output_;
  if (!checkpoint_) return;
  checkpoint_->discard();
  const fs::path earlier = incomplete_path(output_);
  std::error_code error;
  if (id_of_incomplete_fit(earlier) == inputs.run_id) fs::remove(earlier, error);
}

// The draws so far replace the output only if it holds fewer draws of the same run. Otherwise they go into a
// file beside it, unless that would replace a finished fit.
void RunToFile::write_incomplete(Fit& fit, const Model& model, const RunInputs& inputs) {
  if (checkpoint_ && checkpoint_->holds_work()) fit.checkpoint = checkpoint_path(output_);
  if (fit.run.draws == 0) return;
  const bool is_free = !fs::exists(output_) || id_of_incomplete_fit(output_) == inputs.run_id;
  const fs::path path = is_free ? output_ : incomplete_path(output_);
  if (fs::exists(path) && !id_of_incomplete_fit(path)) return;
  fit.run_id = inputs.run_id;
  write(OutputFiles("the draws so far", {path}, sources_), fit, model, inputs);
  fit.file = path;
}

}  // namespace warpfrog
