#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "host/formats/fit/fit.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

DrawTable read_variable(const std::filesystem::path& path, const StoredVariable& stored, Fit& fit) {
  SampleResult& run = fit.run;
  if (stored.chains != run.chains || stored.draws != run.draws) {
    throw UserError(
        fmt::format("{} does not have the chains and draws of its group", excerpt(stored.variable.name)));
  }
  run.variables.push_back(stored.variable);
  fit.labels[stored.variable.name] = stored.labels;
  return stored_draws(path, stored);
}

void read_posterior(const std::filesystem::path& path, hid_t file, Fit& fit) {
  if (!hdf5::has_member(file, "posterior")) throw UserError("it has no posterior group, so it is not a fit");
  const hdf5::Handle group = hdf5::open(file, "posterior");
  const auto length = [&](const std::string& name) {
    const auto shape =
        hdf5::has_member(group, name) ? hdf5::shape_of(hdf5::open(group, name)) : std::vector<hsize_t>();
    if (shape.size() != 1 || shape[0] == 0)
      throw UserError("its posterior has no dimension " + name + ", or no draws");
    return shape[0];
  };
  fit.run.chains = length("chain");
  fit.run.draws = length("draw");
  std::vector<DrawTable> variables;
  for (const std::string& name : hdf5::member_names(group)) {
    // Passes over coordinates, and whatever else does not vary by draw.
    const std::optional<StoredVariable> stored = open_variable(group, name);
    if (stored && stored->chains > 0) variables.push_back(read_variable(path, *stored, fit));
  }
  fit.run.values = DrawTable::join_columns(std::move(variables), fit.run.chains, fit.run.draws);
}

void read_sample_stats(hid_t file, Draws& run) {
  if (!hdf5::has_member(file, "sample_stats")) return;
  const hdf5::Handle group = hdf5::open(file, "sample_stats");
  for_each_sample_stat(run.stats,
                       [&]<class Number>(const char* name, const char*, std::vector<Number>& values) {
                         if (!hdf5::has_member(group, name)) return;
                         const hdf5::Handle dataset = hdf5::open(group, name);
                         if (hdf5::shape_of(dataset) != std::vector<hsize_t>{run.chains, run.draws}) return;
                         values.resize(run.chains * run.draws);
                         hdf5::read_all(dataset, hdf5::type_of<Number>(), values.data());
                       });
}

void read_attributes(hid_t file, Fit& fit) {
  const auto count = [&](const char* name) {
    return static_cast<std::size_t>(std::max(0.0, hdf5::number_attribute(file, name).value_or(0)));
  };
  SampleResult& run = fit.run;
  fit.max_depth = static_cast<int>(count("max_depth"));
  fit.seed = static_cast<std::uint32_t>(count("seed"));
  run.walkers = stored_walkers(file, run.chains);
  run.is_complete = hdf5::number_attribute(file, "complete") != 0;
  // ArviZ keeps the attributes when it saves only some of the draws, and the verdict then no longer applies.
  if (count("warpfrog_format") == 0 || count("chains") != run.chains || count("draws") != run.draws) return;
  run.warmup = count("warmup");
  run.superchains = count("superchains");
  run.verdict.converged = count("converged") != 0;
  const std::optional<std::string> marked = hdf5::text_attribute(file, "marked_warnings");
  std::istringstream warnings(marked ? *marked : hdf5::text_attribute(file, "warnings").value_or(""));
  for (std::string warning; std::getline(warnings, warning);)
    run.verdict.warnings.push_back(printable(warning));
  fit.has_verdict = true;
}

}  // namespace

Fit read_netcdf_fit(const std::filesystem::path& path) {
  Fit fit;
  blame_file(path, [&] {
    const hdf5::Handle file = open_netcdf(path);
    read_posterior(path, file, fit);
    read_sample_stats(file, fit.run);
    read_attributes(file, fit);
  });
  if (fit.run.values.size() <= fit.run.values.block()) fit.run.values = fit.run.values.held();
  return fit;
}

}  // namespace warpfrog
