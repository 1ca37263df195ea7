// Draws in files: warpfrog's own fits, ArviZ's files and CSV.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "host/formats/text/element_names.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Goes up when an older warpfrog would misread a fit. See docs/fit-format.md.
inline constexpr int fit_format_version = 1;

// Members that a file does not record stay empty or zero. A column of a CSV file is a scalar, with a name
// like "x[2]".
struct Fit {
  SampleResult run;
  LabelsByName labels;
  bool has_verdict = false;
  int max_depth = 0;
  std::uint32_t seed = 0;
  LevelsByName levels = {};

  // These two are set for a run that was just made. `file` is empty if it had no draws, and `checkpoint` is
  // empty unless it was stopped.
  std::filesystem::path file = {};
  std::filesystem::path checkpoint = {};
  std::string run_id = {};  // ties an incomplete fit to its checkpoint, across resumptions
};

// The names of the metrics, in the order of MetricKind.
inline constexpr std::array<std::string_view, 5> metric_names = {"auto", "diag", "dense", "low-rank",
                                                                 "given"};

// The block that declares a variable, as a fit records it.
const char* stan_block(Variable::Role role);

// Calls `visit(ArviZ's name, CmdStan's name, values)` for each of the sampler's statistics.
template <class Stats, class Visit>
void for_each_sample_stat(Stats& stats, Visit visit) {
  visit("lp", "lp__", stats.lp);
  visit("diverging", "divergent__", stats.diverging);
  visit("energy", "energy__", stats.energy);
  visit("tree_depth", "treedepth__", stats.tree_depth);
  visit("n_steps", "n_leapfrog__", stats.n_steps);
  visit("step_size", "stepsize__", stats.step_size);
  visit("acceptance_rate", "accept_stat__", stats.acceptance_rate);
}

class NetcdfGroup;

// Fills an empty group with the variables of `run`.
void write_draws(NetcdfGroup& group, const Draws& run, const LabelsByName& labels);

// Writes the NetCDF-4 file of a run of `model` on `data`.
void write_netcdf_fit(const std::filesystem::path& path, const Fit& fit, const Model& model, const Data& data,
                      const SampleOptions& options);

// Whether warpfrog writes an attribute of this name, or NetCDF, xarray or ArviZ add it when they save a fit.
bool is_attribute_of_fits(const std::string& name);

// These two leave `run.summary` empty, and throw UserError for a file that is damaged or of another kind.
Fit read_netcdf_fit(const std::filesystem::path& path);
Fit read_csv_fit(const std::filesystem::path& path);

bool is_netcdf(const std::filesystem::path& path);

// Reads NetCDF or CSV files, and joins their chains.
Fit read_fits(const std::vector<std::filesystem::path>& files);

// Which draws of each chain to keep.
struct DrawSelection {
  std::size_t discard = 0;
  std::size_t thin = 1;
};

// Drops the stored verdict too, unless all the draws are kept.
void select_draws(Fit& fit, const DrawSelection& selection);

// Both throw UserError for a name that the fit lacks. An empty list selects every variable.
void require_variables(const Fit& fit, const std::vector<std::string>& names);
void select_variables(Fit& fit, const std::vector<std::string>& names);

}  // namespace warpfrog
