#include "host/files/summarize_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "models/error.hpp"

namespace warpfrog {
namespace {

Fit read_fit(const std::filesystem::path& path) {
  constexpr std::string_view hdf5_signature = "\x89HDF";
  std::string start(hdf5_signature.size(), '\0');
  // A pipe can be read only once, and can only be text.
  if (std::filesystem::is_regular_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), 4);
  if (start.starts_with("CDF") && start.back() < ' ') {
    throw UserError(fmt::format("{} is a NetCDF-3 file, and a fit is NetCDF-4", path.string()));
  }
  return start == hdf5_signature ? read_netcdf_fit(path) : read_csv_fit(path);
}

void require_alike(const SampleResult& first, const SampleResult& other, const std::string& first_name,
                   const std::string& other_name) {
  const auto is_same = [](const Variable& a, const Variable& b) {
    return a.name == b.name && a.dims == b.dims;
  };
  if (!std::ranges::equal(first.variables, other.variables, is_same)) {
    throw UserError(fmt::format("{} and {} have different variables, so they are not chains of one model",
                                first_name, other_name));
  }
  if (first.draws != other.draws) {
    throw UserError(fmt::format("{} has {} draws per chain, but {} has {}", first_name, first.draws,
                                other_name, other.draws));
  }
  if (!first.values.empty() && first.values == other.values) {
    throw UserError(
        fmt::format("{} and {} hold the same draws, which would count twice", first_name, other_name));
  }
}

template <class Number>
void join_stat(std::vector<Number> SampleStats::*stat, const std::vector<Fit>& parts, SampleResult& all) {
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
  for (const Fit& part : parts) run.chains += part.run.chains;
  const std::size_t elements = parts[0].run.values.size() / (parts[0].run.chains * run.draws);
  run.values.reserve(elements * run.chains * run.draws);
  for (std::size_t element = 0; element < elements; ++element) {
    for (const Fit& part : parts) {
      const std::size_t count = part.run.chains * run.draws;
      const double* first = &part.run.values[element * count];
      run.values.insert(run.values.end(), first, first + count);
    }
  }
  join_stat(&SampleStats::lp, parts, run);
  join_stat(&SampleStats::energy, parts, run);
  join_stat(&SampleStats::diverging, parts, run);
  join_stat(&SampleStats::tree_depth, parts, run);
  return all;
}

Fit read_fits(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) throw UserError("there is no file to summarise");
  std::vector<Fit> parts;
  for (const std::filesystem::path& path : files) {
    Fit fit = read_fit(path);
    for (std::size_t i = 0; i < parts.size(); ++i) require_alike(parts[i].run, fit.run, files[i], path);
    parts.push_back(std::move(fit));
  }
  return parts.size() == 1 ? std::move(parts[0]) : join_chains(parts);
}

RunEvidence gather_evidence(const Fit& fit, const SummaryOptions& options) {
  const SampleResult& run = fit.run;
  const auto view = [&](const std::vector<double>& stat) {
    return DrawsView::dense(stat.data(), 1, run.chains, run.draws);
  };
  RunEvidence evidence{.chains = run.chains, .draws = run.draws};
  if (!run.stats.lp.empty()) evidence.log_density = summarize(view(run.stats.lp), options).front();
  if (!run.stats.energy.empty()) evidence.e_bfmi = e_bfmi(view(run.stats.energy));
  evidence.divergences = run.stats.diverging.size() - std::ranges::count(run.stats.diverging, 0);
  if (fit.max_depth > 0) evidence.max_depth_hits = std::ranges::count(run.stats.tree_depth, fit.max_depth);
  return evidence;
}

}  // namespace

Fit summarize_files(const SummaryJob& job) {
  if (job.device != "auto" && job.device != "cpu" && job.device != "cuda") {
    throw UserError(fmt::format("unknown device '{}': use auto, cpu or cuda", job.device));
  }
  if (job.superchains && *job.superchains < 1) throw UserError("--superchains must be at least 1");
  Fit fit = read_fits(job.files);
  SampleResult& run = fit.run;
  if (job.superchains) run.superchains = *job.superchains;
  // `auto` stays on the host, where the draws already are.
  const SummaryOptions options{
      .hdi_mass = job.hdi_mass, .superchains = run.superchains, .use_device = job.device == "cuda"};

  for (const Variable& variable : run.variables) {
    for (std::string& name : element_names(variable)) {
      run.summary.push_back({std::move(name), variable.role == Variable::Role::parameter});
    }
  }
  const std::vector<Summary> summaries =
      summarize(DrawsView::dense(run.values.data(), run.summary.size(), run.chains, run.draws), options);
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    run.summary[i].summary = summaries[i];
    // Other tools do not say which variables are parameters, and a constant or a NaN would fail one.
    run.summary[i].is_parameter &= summaries[i].sd > 0;
  }

  const RunEvidence evidence = gather_evidence(fit, options);
  run.divergences = evidence.divergences;
  run.max_depth_hits = evidence.max_depth_hits;
  for (const double value : evidence.e_bfmi) run.e_bfmi = std::fmin(run.e_bfmi, value);
  if (!fit.has_verdict) run.verdict = judge(run.summary, evidence);
  fit.has_verdict = true;
  return fit;
}

}  // namespace warpfrog
