#include "host/services/model_jobs.hpp"

#include <algorithm>
#include <memory>

#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/inference/options.hpp"
#include "host/services/run_to_file.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

SampleOptions resolved_options(const SampleJob& job, const Program& program) {
  SampleOptions options = job.options;
  if (const std::optional<double> radius = parse_number(job.init)) {
    options.init_radius = *radius;
  } else if (!job.init.empty()) {
    options.init_values = read_values(job.init, program, /*allows_list=*/true);
  }
  const auto* const named = std::ranges::find(metric_names, job.metric);
  if (named < metric_names.end() - 1) {
    options.metric = static_cast<MetricKind>(named - metric_names.begin());
  } else if (!job.metric.empty()) {
    if (!fs::exists(job.metric)) {
      throw UserError(option_with("metric", job.metric) + " is not auto, diag, dense, low-rank or a file");
    }
    options.metric = MetricKind::given;
    options.metric_values = read_values(job.metric, program);
  }
  return options;
}

// A checkpoint should hold no more of the data than the fit would.
void drop_undeclared(Data& data, const Model& model) {
  std::erase_if(data, [&](const auto& entry) {
    return std::ranges::count(model.data_variables(), entry.first, &Variable::name) == 0;
  });
}

}  // namespace

Fit sample_to_file(const SampleJob& job, const Notify& notify, const ProgressCallback& progress) {
  const Program program = job.model.load_program();
  std::vector<fs::path> sources = job.model.data.files;
  sources.insert(sources.end(), {job.model.program, job.init, job.metric});
  RunToFile target(job.output, std::move(sources), job.checkpoint_every);
  require_netcdf_name(job.output);
  if (Checkpoint* const checkpoint = target.checkpoint()) checkpoint->claim(job.restart, notify);
  const auto inputs = std::make_shared<RunInputs>(
      RunInputs{new_run_id(), program.text(), {}, resolved_options(job, program)});
  target.adapt(inputs->options);
  for (const std::string& note : notes_on(job.options)) notify(note);
  inputs->data = load_data(job.model.data, program, notify);
  const std::optional<Model> model = bind_unless_stopped(program, *inputs);
  if (!model) return {.run = stopped_at_the_start()};
  drop_undeclared(inputs->data.values, *model);
  if (Checkpoint* const checkpoint = target.checkpoint()) checkpoint->begin(inputs);
  return target.run(*model, *inputs, nullptr, false, notify, progress);
}

}  // namespace warpfrog
