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
  if (options.target_accept && options.step_size)
    throw UserError("`step_size` fixes the step, so `target_accept` would have no effect");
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
  own.thin = options.thin;
  own.keep = options.keep;
  if (options.memory) own.memory = static_cast<double>(*options.memory);
  own.scratch = options.scratch;
  own.stop = options.stop;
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
  const OutputFiles output("the fit", {file}, run.source->files);
  require_netcdf_name(file);
  const auto log_likelihood = stores_log_likelihood(run, options) ? run.log_likelihood("auto") : nullptr;
  output.write([&](std::size_t, const std::filesystem::path& path) {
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
    run->first_density = run->density_of_first_draw();
    return Bridge::fit(run);
  });
}

Fit Fit::load(const std::filesystem::path& file) {
  return Fit(translated([&] {
    return std::make_shared<const Run>(Run{summarize_files({.files = {file}}),
                                           std::filesystem::absolute(file),
                                           std::filesystem::last_write_time(file)});
  }));
}

void Fit::save(const std::filesystem::path& file, const SaveOptions& options) const {
  if (!run_->source)
    throw Error(fmt::format("this fit was loaded from {}: copy that file", run_->file.string()));
  translated([&] { save_run(*run_, file, options); });
}

}  // namespace warpfrog::api
