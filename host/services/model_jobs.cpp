#include "host/services/model_jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "host/formats/data/stan_json.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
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
      throw UserError(fmt::format("--metric {} is not auto, diag, dense, low-rank or a file", job.metric));
    }
    options.metric = MetricKind::given;
    options.metric_values = read_values(job.metric, program);
  }
  return options;
}

// A checkpoint holds what a fit would.
void drop_undeclared(Data& data, const Model& model) {
  std::erase_if(data, [&](const auto& entry) {
    return std::ranges::count(model.data_variables(), entry.first, &Variable::name) == 0;
  });
}

std::vector<std::vector<double>> read_points(const fs::path& path) {
  TextFile text(path);
  const Data data = read_json_value(text, "points");
  const auto found = data.find("points");
  if (found != data.end() && !found->second.fault.empty()) {
    throw UserError(fmt::format("{}: {}", path.string(), found->second.fault));
  }
  if (found == data.end() || (found->second.dims.size() != 2 && found->second.dims != std::vector{0})) {
    throw UserError(
        fmt::format("{}: expected a list of points, such as [[0.1, 2], [0.3, 4]]", path.string()));
  }
  const DataVariable& table = found->second;
  std::vector<std::vector<double>> points;
  for (const double* first = table.values.data(); std::ssize(points) < table.dims[0];
       first += table.dims[1]) {
    points.emplace_back(first, first + table.dims[1]);
  }
  return points;
}

}  // namespace

fs::path default_output(const ModelFiles& model) { return model.program.filename().replace_extension(".nc"); }

Fit sample_to_file(const SampleJob& job, const Notify& notify, const ProgressCallback& progress) {
  const Program program = Program::from_file(job.model.program, job.model.include_paths);
  std::vector<fs::path> sources = job.model.data.files;
  sources.insert(sources.end(), {job.model.program, job.init, job.metric});
  RunToFile target(job.output, std::move(sources), job.checkpoint_every);
  require_netcdf_name(job.output);
  target.checkpoint().claim(job.restart, notify);
  const auto inputs = std::make_shared<RunInputs>(
      RunInputs{new_run_id(), program.text(), {}, resolved_options(job, program)});
  target.adapt(inputs->options);
  if (job.options.target_accept && job.options.step_size)
    notify("--target-accept has no effect, since --step-size fixes the step");
  inputs->data = load_data(job.model.data, program, notify);
  const std::optional<Model> model = bind_unless_stopped(program, *inputs);
  if (!model) return {.run = stopped_at_the_start()};
  drop_undeclared(inputs->data.values, *model);
  target.checkpoint().begin(inputs);
  return target.run(*model, *inputs, nullptr, false, notify, progress);
}

std::vector<PointDensity> density_at_points(const DensityJob& job, const Notify& notify) {
  const Program program = Program::from_file(job.model.program, job.model.include_paths);
  const std::vector<std::vector<double>> points = read_points(job.points);
  const Model model(program, load_data(job.model.data, program, notify).values, job.seed);
  return evaluate_density(model, points, job.device);
}

}  // namespace warpfrog
