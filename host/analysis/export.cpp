#include "host/analysis/export.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/arviz_groups.hpp"
#include "host/analysis/prior.hpp"
#include "host/formats/fit/write_csv_fit.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/output_files.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

Fit selected_fit(const ExportJob& job) {
  if (!job.groups.empty() || !job.options.observed.empty() || job.options.seed) {
    throw UserError(fmt::format("{}, {} and {} are for {}", option_name("groups"), option_name("observed"),
                                option_name("seed"), option_with("format", "arviz")));
  }
  Fit fit = read_fits(job.files);
  select_variables(fit, job.only);
  select_draws(fit, job.selection);
  return fit;
}

std::vector<fs::path> export_tidy(const ExportJob& job) {
  if (job.output.extension() == ".nc")
    throw UserError(option_with("format", "csv") + " writes text, so " + option_name("output") +
                    " cannot end in .nc");
  const OutputFiles output("the draws", {job.output}, job.files);
  const Fit fit = selected_fit(job);
  output.write([&](std::size_t, const fs::path& path) { write_tidy_csv(path, fit, job.use_labels); });
  return {job.output};
}

// Every chain's number has equally many digits, so that a wildcard lists the files in order.
fs::path chain_file(fs::path output, std::size_t chain, std::size_t chains) {
  return output.replace_filename(
      fmt::format("{}_{:0{}}.csv", output.stem().string(), chain + 1, std::to_string(chains).size()));
}

// Warns of files left by an earlier export of more chains, since a wildcard would include them.
void note_other_chains(const fs::path& output, std::size_t chains, const Notify& notify) {
  const std::string prefix = output.stem().string() + '_';
  std::size_t found = 0;
  for (const fs::path& path : fs::directory_iterator(fs::absolute(output).parent_path())) {
    const std::string stem = path.stem();
    found +=
        path.extension() == ".csv" && stem.starts_with(prefix) && parse_number(stem.substr(prefix.size()));
  }
  if (found <= chains) return;
  notify(fmt::format("{}*.csv also matches {} from before, which this fit did not write", printable(prefix),
                     counted(found - chains, "file")));
}

std::vector<fs::path> export_cmdstan(const ExportJob& job, const Notify& notify) {
  if (job.use_labels)
    throw UserError(option_name("labels") + " is for " + option_with("format", "csv") +
                    ": CmdStan's columns have indexes");
  if (job.output.extension() != ".csv") {
    throw UserError("for CmdStan's files " + option_name("output") +
                    " must end in .csv, as draws.csv gives draws_1.csv and so on");
  }
  const Fit fit = selected_fit(job);
  std::vector<fs::path> paths(fit.run.chains);
  for (std::size_t chain = 0; chain < paths.size(); ++chain) {
    paths[chain] = chain_file(job.output, chain, paths.size());
  }
  OutputFiles("the draws", paths, job.files).write([&](std::size_t chain, const fs::path& path) {
    write_cmdstan_csv(path, fit, chain, is_in_memory(job.files[0]) ? "fit" : job.files[0].stem());
  });
  note_other_chains(job.output, paths.size(), notify);
  return paths;
}

void check_arviz_job(const ExportJob& job) {
  if (!job.only.empty() || job.use_labels || job.selection.discard > 0 || job.selection.thin != 1) {
    throw UserError(fmt::format("{}, {}, {} and {} are for CSV: ArviZ gets the whole fit",
                                option_name("only"), option_name("discard"), option_name("thin"),
                                option_name("labels")));
  }
  if (job.files.size() == 1 && holds_model(job.files[0])) return;
  read_fits(job.files);  // it reports a missing or damaged file more clearly
  throw UserError(option_with("format", "arviz") +
                  " needs one fit from `warpfrog sample`, whose program gives the groups. That of a C++ "
                  "function has none, and ArviZ opens it as it is");
}

// Everything that may be refused is checked before anything is written.
std::vector<fs::path> export_arviz(const ExportJob& job, const Notify& notify) {
  const OutputFiles output("the fit", {job.output}, job.files);
  require_netcdf_name(job.output);
  check_arviz_job(job);
  const fs::path& fit = job.files[0];
  const auto wants = [&](std::string_view group) { return std::ranges::count(job.groups, group) > 0; };
  const auto log_likelihood =
      job.groups.empty() || wants("log_likelihood") ? pointwise_log_likelihood(fit, job.options) : nullptr;
  const auto predictive = wants("posterior_predictive") ? pointwise_predictive(fit, job.options) : nullptr;
  PriorDraws prior;
  if (wants("prior") || wants("prior_predictive")) {
    prior = draw_prior({.model = {.program = fit}, .options = job.options}, notify);
    if (wants("prior_predictive") && !prior.predictive)
      throw UserError("the prior predictive cannot be drawn");
    if (prior.fit.has_verdict && !prior.fit.run.verdict.converged) {
      notify("the chains that drew the prior have not converged. `warpfrog prior` says why");
    }
  }
  output.write([&](std::size_t, const fs::path& path) {
    copy_fit(fit, path);
    ArvizGroups groups(path);
    if (log_likelihood) groups.add("log_likelihood", *log_likelihood);
    if (predictive) groups.add("posterior_predictive", *predictive);
    if (wants("prior")) groups.add("prior", prior.fit.run);
    if (wants("prior_predictive")) groups.add("prior_predictive", *prior.predictive);
    groups.close();
  });
  return {job.output};
}

}  // namespace

std::vector<fs::path> export_fit(const ExportJob& job, const Notify& notify) {
  const std::string format = !job.format.empty()               ? job.format
                             : job.output.extension() == ".nc" ? "arviz"
                                                               : "csv";
  if (format == "csv") return export_tidy(job);
  if (format == "cmdstan") return export_cmdstan(job, notify);
  if (format == "arviz") return export_arviz(job, notify);
  throw UserError(fmt::format("unknown format {}: use csv, cmdstan or arviz", excerpt(format)));
}

}  // namespace warpfrog
