#include "host/analysis/export.hpp"

#include <fmt/core.h>

#include "host/files/output_files.hpp"
#include "host/files/text_file.hpp"
#include "host/files/write_csv_fit.hpp"
#include "models/error.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

Fit selected_fit(const ExportJob& job) {
  Fit fit = read_fits(job.files);
  select_variables(fit, job.only);
  select_draws(fit, job.selection);
  return fit;
}

std::vector<fs::path> export_tidy(const ExportJob& job) {
  const OutputFiles output("the draws", {job.output}, job.files);
  const Fit fit = selected_fit(job);
  output.write([&](std::size_t, const fs::path& path) { write_tidy_csv(path, fit, job.use_labels); });
  return {job.output};
}

// With as many digits for every chain, so that a wildcard lists the files in order.
fs::path chain_file(fs::path output, std::size_t chain, std::size_t chains) {
  return output.replace_filename(
      fmt::format("{}_{:0{}}.csv", output.stem().string(), chain + 1, std::to_string(chains).size()));
}

// A wildcard would take in what an earlier export of more chains left behind.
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
  if (job.use_labels) throw UserError("--labels is for --format csv: CmdStan's columns have indexes");
  if (job.output.extension() != ".csv") {
    throw UserError(
        "for CmdStan's files --output must end in .csv, as draws.csv gives draws_1.csv and so on");
  }
  const Fit fit = selected_fit(job);
  std::vector<fs::path> paths(fit.run.chains);
  for (std::size_t chain = 0; chain < paths.size(); ++chain) {
    paths[chain] = chain_file(job.output, chain, paths.size());
  }
  OutputFiles("the draws", paths, job.files).write([&](std::size_t chain, const fs::path& path) {
    write_cmdstan_csv(path, fit, chain, job.files[0].stem());
  });
  note_other_chains(job.output, paths.size(), notify);
  return paths;
}

}  // namespace

std::vector<fs::path> export_fit(const ExportJob& job, const Notify& notify) {
  if (job.format == "cmdstan") return export_cmdstan(job, notify);
  if (job.format == "csv" || job.format.empty()) return export_tidy(job);
  throw UserError(fmt::format("unknown format {}: use cmdstan or csv", excerpt(job.format)));
}

}  // namespace warpfrog
