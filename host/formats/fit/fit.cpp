#include "host/formats/fit/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "host/formats/checkpoint/checkpoint.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

void require_alike(const Draws& first, const Draws& other, const std::string& first_name,
                   const std::string& other_name) {
  const auto is_same = [](const Variable& a, const Variable& b) {
    return a.name == b.name && a.dims == b.dims;
  };
  if (!std::ranges::equal(first.variables, other.variables, is_same)) {
    throw UserError(fmt::format("{} and {} have different variables, so they are not chains of one model",
                                first_name, other_name));
  }
  if (first.draws != other.draws) {
    throw UserError(fmt::format("{} has {} per chain, but {} has {}", first_name,
                                counted(first.draws, "draw"), other_name, other.draws));
  }
  if (!first.values.empty() && first.values == other.values) {
    throw UserError(
        fmt::format("{} and {} hold the same draws, which would count twice", first_name, other_name));
  }
}

void require_same_labels(const Fit& first, const Fit& other, const std::string& first_name,
                         const std::string& other_name) {
  for (const Variable& variable : first.run.variables) {
    const Labels &a = labels_of(first.labels, variable.name), &b = labels_of(other.labels, variable.name);
    for (std::size_t d = 0; d < std::min(a.size(), b.size()); ++d) {
      if (a[d].empty() || b[d].empty() || a[d] == b[d]) continue;
      throw UserError(fmt::format("{} runs over {} in {}, but over {} in {}", variable.name, listed(a[d]),
                                  first_name, listed(b[d]), other_name));
    }
  }
}

template <class Number>
void join_stat(std::vector<Number> SampleStats::*stat, const std::vector<Fit>& parts, Draws& all) {
  std::vector<Number>& values = all.stats.*stat;
  for (const Fit& part : parts)
    values.insert(values.end(), (part.run.stats.*stat).begin(), (part.run.stats.*stat).end());
  if (values.size() != all.chains * all.draws) values.clear();
}

Fit join_chains(const std::vector<Fit>& parts) {
  Fit all{.labels = parts[0].labels, .max_depth = parts[0].max_depth};
  SampleResult& run = all.run;
  run.variables = parts[0].run.variables;
  run.draws = parts[0].run.draws;
  run.warmup = parts[0].run.warmup;
  for (const Fit& part : parts) run.chains += part.run.chains;
  run.is_complete = std::ranges::all_of(parts, [](const Fit& part) { return part.run.is_complete; });
  run.walkers = parts[0].run.walkers;
  // Where ensembles differ in size, all chains count as one.
  if (std::ranges::any_of(parts, [&](const Fit& part) { return part.run.walkers != run.walkers; }))
    run.walkers = run.chains;
  std::vector<DrawTable> values;
  for (const Fit& part : parts) values.push_back(part.run.values);
  run.values = DrawTable::join_chains(std::move(values));
  join_stat(&SampleStats::lp, parts, run);
  join_stat(&SampleStats::energy, parts, run);
  join_stat(&SampleStats::step_size, parts, run);
  join_stat(&SampleStats::acceptance_rate, parts, run);
  join_stat(&SampleStats::n_steps, parts, run);
  join_stat(&SampleStats::diverging, parts, run);
  join_stat(&SampleStats::tree_depth, parts, run);
  return all;
}

template <class Number>
void keep_draws(std::vector<Number>& values, std::size_t draws, const DrawSelection& selection) {
  std::size_t kept = 0;
  for (std::size_t chain = 0; chain < values.size(); chain += draws) {
    for (std::size_t draw = selection.discard; draw < draws; draw += selection.thin) {
      values[kept++] = values[chain + draw];
    }
  }
  values.resize(kept);
}

}  // namespace

bool is_netcdf(const std::filesystem::path& path) {
  constexpr std::string_view hdf5_signature = "\x89HDF";
  std::string start(hdf5_signature.size(), ' ');
  // A pipe can be read only once, and can only be text.
  if (const auto location = location_of(path); std::filesystem::is_regular_file(location))
    std::ifstream(location, std::ios::binary).read(start.data(), 4);
  if (start.starts_with("CDF") && start.back() < ' ') {
    throw UserError(fmt::format("{} is a NetCDF-3 file, and a fit is NetCDF-4", path.string()));
  }
  // No text has a zero byte, so a .nc file that starts with one is a fit that has lost its signature.
  return start == hdf5_signature || (path.extension() == ".nc" && start.front() == '\0');
}

Fit read_fits(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) throw UserError("there is no file of draws to read");
  std::vector<Fit> parts;
  for (const std::filesystem::path& path : files) {
    if (path.extension() == checkpoint_extension && !is_netcdf(path))
      throw UserError(fmt::format("{} is a checkpoint, and not a fit. `{}` continues its run", path.string(),
                                  resume_command(path)));
    Fit fit = is_netcdf(path) ? read_netcdf_fit(path) : read_csv_fit(path);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      require_alike(parts[i].run, fit.run, files[i], path);
      require_same_labels(parts[i], fit, files[i], path);
    }
    parts.push_back(std::move(fit));
  }
  return parts.size() == 1 ? std::move(parts[0]) : join_chains(parts);
}

void select_draws(Fit& fit, const DrawSelection& selection) {
  SampleResult& run = fit.run;
  if (selection.thin < 1) throw UserError(option_name("thin") + " must be at least 1");
  if (selection.discard >= run.draws) {
    throw UserError(fmt::format("{} leaves nothing of chains of {}",
                                option_with("discard", std::to_string(selection.discard)),
                                counted(run.draws, "draw")));
  }
  if (selection.discard == 0 && selection.thin == 1) return;
  run.values = run.values.thinned(selection.discard, selection.thin);
  for_each_sample_stat(
      run.stats, [&](const char*, const char*, auto& values) { keep_draws(values, run.draws, selection); });
  run.draws = run.values.draws();
  fit.has_verdict = false;
}

void require_variables(const Fit& fit, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto is_named = [&](const Variable& variable) { return variable_of(variable.name) == name; };
    if (std::ranges::none_of(fit.run.variables, is_named)) {
      throw UserError(
          fmt::format("{}: there is no variable {} among the draws", option_name("only"), excerpt(name)));
    }
  }
}

void select_variables(Fit& fit, const std::vector<std::string>& names) {
  if (names.empty()) return;
  require_variables(fit, names);
  SampleResult& run = fit.run;
  std::vector<Variable> variables;
  std::vector<bool> columns;
  for (const Variable& variable : run.variables) {
    const bool is_wanted = std::ranges::count(names, variable_of(variable.name)) > 0;
    if (is_wanted) variables.push_back(variable);
    columns.insert(columns.end(), element_count(variable.dims), is_wanted);
  }
  run.variables = std::move(variables);
  run.values = run.values.select(columns);
}

}  // namespace warpfrog
