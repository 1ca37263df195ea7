#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/arviz_groups.hpp"
#include "host/analysis/rows.hpp"
#include "host/analysis/summarize_files.hpp"
#include "host/api/state.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/output_files.hpp"

namespace warpfrog::api {
namespace {

// This many doubles are the 256 MB that SaveOptions::log_likelihood documents.
constexpr double most_stored_by_default = 1 << 25;

MetricKind metric_of(const Options& options) {
  const auto* const named = std::ranges::find(metric_names, options.metric);
  if (named >= metric_names.end() - 1)
    throw UserError(fmt::format("the metric {} is not auto, diag, dense or low-rank", options.metric));
  if (!options.inverse_metric) return static_cast<MetricKind>(named - metric_names.begin());
  if (options.metric != "auto") throw UserError("give `metric` or `inverse_metric`, and not both");
  return MetricKind::given;
}

SampleOptions engine_options(const Options& options) {
  if (options.draws && options.ess) throw UserError("give `draws` or `ess`, and not both");
  SampleOptions own;
  own.device = options.device;
  own.precision = options.precision;
  own.sampler = options.sampler;
  own.chains = options.chains;
  own.warmup = options.warmup;
  own.draws = options.draws;
  own.ess = options.ess.value_or(own.ess);
  own.seed = options.seed ? *options.seed : random_seed();
  own.threads = options.threads;
  own.init_radius = options.init_radius.value_or(own.init_radius);
  own.init_values = as_data(options.init, "init");
  own.target_accept = options.target_accept;
  own.max_depth = options.max_depth;
  own.steps = options.steps;
  own.step_size = options.step_size;
  own.metric = metric_of(options);
  if (options.inverse_metric)
    own.metric_values = as_data({{"inv_metric", *options.inverse_metric}}, "inverse_metric");
  own.reparameterise = options.reparameterise;
  own.thin = options.thin;
  own.keep = options.keep;
  if (options.memory) own.memory = static_cast<double>(*options.memory);
  own.scratch = options.scratch;
  own.stop = options.stop;
  Request request;
  request.add(sampling_options(own));
  std::erase_if(request.options, [](const Option& option) { return option.id == "metric"; });
  set_arguments(request, options.others);
  return own;
}

ProgressCallback engine_progress(const Options& options) {
  if (!options.progress) return {};
  return [&](const engine::Progress& progress) {
    options.progress({static_cast<Progress::Phase>(progress.phase), progress.done, progress.expected});
  };
}

bool stores_log_likelihood(const Bridge::Run& run, const SaveOptions& options) {
  if (options.log_likelihood) return *options.log_likelihood;
  if (!run.source->function) return false;
  double numbers = 0;
  for (const engine::Variable& variable : run.model->data_variables()) {
    if (variable.role == engine::Variable::Role::observed_data) numbers += element_count(variable.dims);
  }
  numbers *= static_cast<double>(run.fit.run.chains * run.fit.run.draws);
  return numbers > 0 && numbers <= most_stored_by_default;
}

void save_run(const Bridge::Run& run, const std::filesystem::path& file, const SaveOptions& options) {
  if (run.fit.run.draws == 0)
    throw UserError("the run was stopped before its first draw, so there is nothing to save");
  std::vector<std::filesystem::path> inputs = run.source->inputs.files;
  inputs.push_back(run.source->program_file);
  const OutputFiles output("the fit", {file}, inputs);
  require_netcdf_name(file);
  const auto log_likelihood = stores_log_likelihood(run, options) ? run.log_likelihood("auto") : nullptr;
  output.write([&](std::size_t, const std::filesystem::path& path) {
    make_room_in(path, static_cast<double>((run.fit.run.values.size() + run.fit.run.positions.size()) *
                                           sizeof(double)));
    write_netcdf_fit(path, run.fit, *run.model, run.source->data(), run.options);
    if (!log_likelihood) return;
    ArvizGroups groups(path);
    groups.add("log_likelihood", *log_likelihood);
    groups.close();
  });
}

}  // namespace

Fit sample(const Model& model, const Options& options) {
  return translated([&] {
    const auto run = std::make_shared<Bridge::Run>();
    run->source = Bridge::source(model);
    if (run->source->function) run->source->function->require_same_data();
    run->options = engine_options(options);
    run->model = run->source->with_seed(run->options.seed);
    run->fit = {engine::sample(*run->model, run->options, engine_progress(options)),
                run->source->loaded.labels,
                true,
                run->options.depth_limit(),
                run->options.seed,
                run->source->loaded.levels};
    label_warnings(run->fit);
    run->warnings = spelt_as_fields(run->fit.run.verdict.warnings);
    run->notes = spelt_as_fields(notes_on(run->options));
    run->first_density = run->density_of_first_draw();
    return Bridge::fit(run);
  });
}

Fit Fit::Run::load(const std::filesystem::path& path, std::shared_ptr<MemoryFit> memory) {
  const auto run = std::make_shared<Run>(Run{summarize_files({.files = {path}})});
  run->warnings = spelt_as_fields(run->fit.run.verdict.warnings);
  run->file = memory ? path : std::filesystem::absolute(path);
  run->file_time = std::filesystem::last_write_time(location_of(path));
  run->memory = std::move(memory);
  return Fit(run);
}

const std::filesystem::path& Fit::Run::unchanged_file() const {
  std::error_code error;
  if (std::filesystem::last_write_time(location_of(file), error) == file_time) return file;
  throw UserError(fmt::format("{} has changed since this fit was loaded from it", file.string()));
}

Fit Fit::load(const std::filesystem::path& file) {
  return translated([&] { return Run::load(file, nullptr); });
}

void Fit::save(const std::filesystem::path& file, const SaveOptions& options) const {
  translated([&] {
    if (run_->source) return save_run(*run_, file, options);
    if (!run_->memory)
      throw UserError(fmt::format("this fit was loaded from {}: copy that file", run_->file.string()));
    require_netcdf_name(file);
    OutputFiles("the fit", {file}, {}).write([&](std::size_t, const std::filesystem::path& path) {
      copy_fit(run_->file, path);
    });
  });
}

}  // namespace warpfrog::api
