#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <set>

#include "host/formats/fit/fit.hpp"
#include "host/formats/fit/settings.hpp"
#include "host/formats/fit/stored_model.hpp"
#include "host/formats/netcdf/draws_dataset.hpp"
#include "host/formats/netcdf/netcdf_group.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/inference/chains/integers.hpp"
#include "host/support/option_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

void write_attributes(hid_t file, const Fit& fit, const Model& model, const SampleOptions& options) {
  const SampleResult& run = fit.run;
  const auto set_count = [&](const char* name, auto count) {
    hdf5::set_attribute(file, name, static_cast<std::int64_t>(count));
  };
  std::string warnings;
  for (const std::string& warning : run.verdict.warnings) warnings += warning + '\n';

  hdf5::set_attribute(file, "_NCProperties", "version=2,warpfrog=" WARPFROG_VERSION);
  set_count("warpfrog_format", fit_format_version);
  hdf5::set_attribute(file, "inference_library", "warpfrog");
  hdf5::set_attribute(file, "inference_library_version", WARPFROG_VERSION);
  hdf5::set_attribute(file, "created_at", utc_now());
  hdf5::set_attribute(file, "model_language", model.has_program() ? "Stan" : "C++");
  if (model.has_program()) hdf5::set_attribute(file, "program", model.program().text());
  hdf5::set_attribute(file, "settings", settings_json(options));
  hdf5::set_attribute(file, "device", run.device);
  set_count("seed", options.seed);
  set_count("chains", run.chains);
  set_count("draws", run.draws);
  set_count("warmup", run.warmup);
  set_count("superchains", run.superchains);
  set_count("walkers", run.walkers);
  set_count("thin", run.thin);
  set_count("max_depth", options.depth_limit());
  set_count("gradients", run.gradients);
  set_count("restarted_chains", run.restarted_chains);
  hdf5::set_attribute(file, "ess_target", run.ess_target);
  set_count("complete", run.is_complete);
  if (!run.is_complete) hdf5::set_attribute(file, "run_id", fit.run_id);
  set_count("converged", run.verdict.converged);
  hdf5::set_attribute(file, "warnings", spelt(warnings));
  // This copy keeps the marks around the names of options, which each front end spells in its own way.
  if (spelt(warnings) != warnings) hdf5::set_attribute(file, "marked_warnings", warnings);
}

// The sampler's state is an attribute, since a variable would need a dimension that ArviZ aligns between
// fits.
void write_state(hid_t file, const std::string& state) {
  if (state.empty()) return;
  hdf5::set_bytes_attribute(hdf5::open(hdf5::open(file, unconstrained_group), unconstrained_name),
                            state_attribute, state);
}

hdf5::Handle add_variable(NetcdfGroup& group, const Variable& variable, bool is_integer,
                          const NetcdfGroup::Dimensions& leading, const LabelsByName& labels) {
  const auto dimensions =
      group.add_dimensions(leading, variable.name, variable.dims, labels_of(labels, variable.name));
  return group.add_variable(variable.name, is_integer ? hdf5::type_of<int>() : hdf5::type_of<double>(),
                            dimensions);
}

bool fits_in_a_byte(const Support& support) {
  const auto fits = [](double bound) { return std::abs(bound) <= 127; };
  return std::ranges::all_of(support.lower, fits) && std::ranges::all_of(support.upper, fits);
}

bool has_nan(const DrawTable& table) {
  bool found = false;
  table.for_each_dense_block(table.size(), [&](std::size_t, const DrawsView& block) {
    found = found || std::any_of(block.data, block.data + block.variables * table.rows(),
                                 [](double x) { return std::isnan(x); });
  });
  return found;
}

class FitWriter {
 public:
  FitWriter(hid_t file, const Fit& fit)
      : file_(file), run_(fit.run), labels_(fit.labels), levels_(fit.levels) {}

  void write_posterior() {
    NetcdfGroup group(file_, "posterior", next_dimension_id_);
    write_draws(group, run_, labels_);
  }

  void write_sample_stats() {
    NetcdfGroup group(file_, "sample_stats", next_dimension_id_);
    const auto chain_and_draw = group.add_chain_and_draw(run_.chains, run_.draws);
    for_each_sample_stat(
        run_.stats, [&]<class Number>(const char* name, const char*, const std::vector<Number>& values) {
          if (values.empty()) return;
          const hdf5::Handle dataset = group.add_variable(name, hdf5::type_of<Number>(), chain_and_draw);
          // NetCDF has no booleans, and this is how xarray marks them.
          if (sizeof(Number) == 1) hdf5::set_attribute(dataset, "dtype", "bool");
          hdf5::write_all(dataset, hdf5::type_of<Number>(), values.data());
        });
  }

  void write_data(const std::string& name, Variable::Role role, const Model& model, const Data& data) {
    NetcdfGroup group(file_, name, next_dimension_id_);
    for (const Variable& variable : model.data_variables()) group.reserve(variable.name);
    for (const Variable& variable : model.data_variables()) {
      if (variable.role != role) continue;
      const hdf5::Handle dataset = add_variable(group, variable, variable.is_integer, {}, labels_);
      if (const auto found = levels_.find(variable.name); found != levels_.end()) {
        std::string lines;
        for (const std::string& level : found->second) lines += printable(level) + '\n';
        hdf5::set_attribute(dataset, "levels", lines);
      }
      if (element_count(variable.dims) == 0) continue;
      hdf5::write_all(dataset, hdf5::type_of<double>(), data.at(variable.name).values.data());
    }
  }

  // Integer parameters take a byte each where they fit, since a mixture's labels would be most of the file.
  void write_positions(const Model& model) {
    NetcdfGroup group(file_, unconstrained_group, next_dimension_id_);
    const auto chain_and_draw = group.add_chain_and_draw(run_.chains, run_.draws);
    const int continuous = model.dimension() - model.integers();
    const auto write = [&](hid_t type, const char* name, int first, int count) {
      const auto dimensions =
          group.add_dimensions(chain_and_draw, name, {&count, 1}, labels_of(labels_, name));
      const hdf5::Handle dataset = group.add_variable(name, type, dimensions);
      write_table(dataset, run_.positions.columns(first, count));
    };
    write(hdf5::type_of<double>(), unconstrained_name, 0, continuous);
    if (model.integers() == 0) return;
    const bool is_small = std::ranges::all_of(integer_supports(model), fits_in_a_byte);
    write(is_small ? hdf5::type_of<std::int8_t>() : hdf5::type_of<int>(), "integers", continuous,
          model.integers());
  }

 private:
  hid_t file_;
  const Draws& run_;
  const LabelsByName& labels_;
  const LevelsByName& levels_;
  int next_dimension_id_ = 0;
};

}  // namespace

const char* stan_block(Variable::Role role) {
  switch (role) {
    case Variable::Role::parameter: return "parameters";
    case Variable::Role::transformed_parameter: return "transformed parameters";
    case Variable::Role::generated_quantity: return "generated quantities";
    default: return "data";
  }
}

bool is_attribute_of_fits(const std::string& name) {
  static const std::set<std::string> ours = {"warpfrog_format",
                                             "inference_library",
                                             "inference_library_version",
                                             "created_at",
                                             "model_language",
                                             "program",
                                             "settings",
                                             "device",
                                             "seed",
                                             "chains",
                                             "draws",
                                             "warmup",
                                             "superchains",
                                             "walkers",
                                             "thin",
                                             "max_depth",
                                             "gradients",
                                             "restarted_chains",
                                             "ess_target",
                                             "complete",
                                             "run_id",
                                             "converged",
                                             "warnings",
                                             "marked_warnings",
                                             state_attribute,
                                             "stan_block",
                                             "stan_name",
                                             "levels"};
  static const std::set<std::string> of_formats = {"CLASS",          "NAME",          "DIMENSION_LIST",
                                                   "REFERENCE_LIST", "_NCProperties", "_Netcdf4Coordinates",
                                                   "_Netcdf4Dimid",  "_FillValue",    "dtype",
                                                   "arviz_version"};
  return ours.contains(name) || of_formats.contains(name);
}

void write_draws(NetcdfGroup& group, const Draws& run, const LabelsByName& labels) {
  for (const Variable& variable : run.variables) group.reserve(variable.name);
  const auto chain_and_draw = group.add_chain_and_draw(run.chains, run.draws);
  std::size_t first = 0;
  for (const Variable& variable : run.variables) {
    const DrawTable values = run.values.columns(first, element_count(variable.dims));
    const bool is_integer = variable.is_integer && !has_nan(values);
    const hdf5::Handle dataset = add_variable(group, variable, is_integer, chain_and_draw, labels);
    hdf5::set_attribute(dataset, "stan_block", stan_block(variable.role));
    write_table(dataset, values);
    first += values.width();
  }
}

void write_netcdf_fit(const std::filesystem::path& path, const Fit& fit, const Model& model, const Data& data,
                      const SampleOptions& options) {
  hdf5::Handle file = hdf5::create_file(path);
  write_attributes(file, fit, model, options);
  FitWriter writer(file, fit);
  writer.write_posterior();
  writer.write_sample_stats();
  writer.write_positions(model);
  write_state(file, fit.run.state);
  writer.write_data("observed_data", Variable::Role::observed_data, model, data);
  writer.write_data("constant_data", Variable::Role::constant_data, model, data);
  file.close();
}

}  // namespace warpfrog
