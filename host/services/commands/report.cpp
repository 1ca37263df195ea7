// `report` and `export`: the commands whose result is a file.
#include "host/report/report.hpp"
#include "host/analysis/export.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

void write_result(JsonWriter& json, const ReportResult& result, const ReportJob& job) {
  write_path(json, "output", job.output);
  json.member("bytes", result.page.size());
  json.objects("fits", result.fits, [&](const ReportedFit& fit) {
    json.member("name", fit.name);
    json.member("converged", fit.verdict.converged);
    json.member("warnings", fit.verdict.warnings);
  });
  json.member("plots", result.plots);
  json.member("omitted", result.omissions);
}

std::string report_text(const ReportResult& result, const ReportJob& job, const View& view) {
  return fmt::format("{}{}{}, with {}.\n", result.omissions.empty() ? "" : "Left out:\n",
                     bullets(result.omissions, view),
                     is_in_memory(job.output) ? "Made the page" : "Wrote " + job.output.string(),
                     counted(result.plots.size(), "plot"));
}

}  // namespace

void define_report(Request& request) {
  auto& job = request.hold<ReportJob>();
  request.summary = "Write a page of plots, to read in a browser";
  request.examples = R"(Examples:
  warpfrog report hierarchical.nc
  warpfrog report line.nc --truth slope=0.5 --truth truth.json --predictor x -o line.html
  warpfrog report linear.nc quadratic.nc --only beta,sigma)";
  request.add({fits_option(job.fits, "A fit, an ArviZ file or CSV files of draws; several fits are compared"),
               labels_option(job.labels),
               {"output", &job.output, "FILE.html", "Where to write the page (report.html)"},
               {"only", Option::Names{&job.only}, "NAME,...", "The variables or elements to show (all)"},
               {"truth", text_or_arrays("truth", job.truth, job.true_values), "FILE|NAME=VALUE",
                "True values to mark; may be repeated"},
               {"predictor", &job.predictor, "NAME",
                "Data to plot predictions along, such as x or X[,2] (the most telling)"},
               hdi_option(job.hdi_mass),
               {"seed", &job.seed, "N", "The seed for prior and predictive draws (the fit's)"},
               {"join", &job.join, "", "Take all files as chains of one fit"},
               observed_option(job.names.observed),
               log_lik_option(job.names.log_lik),
               ignore_names_option(job.ignore_names)});
  request.work = [&](const Listener& listener) {
    ReportResult result = write_report(job, listener.note);
    Outcome outcome = request.reply([&](JsonWriter& json) { write_result(json, result, job); },
                                    [&] { return report_text(result, job, request.view); });
    for (const ReportedFit& fit : result.fits) {
      if (!fit.verdict.converged)
        outcome.warnings.push_back(fit.name + " has not converged. The page says why");
    }
    outcome.table_has_warnings = false;
    outcome.page = std::move(result.page);
    return outcome;
  };
}

void define_export(Request& request) {
  auto& job = request.hold<ExportJob>();
  request.summary = "Write draws for other tools";
  request.examples = R"(Examples:
  warpfrog export hierarchical.nc --output draws.csv --only level,tau --labels
  warpfrog export hierarchical.nc --output chain.csv --format cmdstan
  warpfrog export hierarchical.nc --output full.nc --groups log_likelihood,posterior_predictive)";
  request.add({fits_option(job.files),
               {"output", &job.output, "FILE", "Where to write", {}, Option::Use::required},
               {"format", &job.format, "csv|cmdstan|arviz",
                "One tidy CSV, one for each chain, or NetCDF (by extension)"},
               {"only", Option::Names{&job.only}, "NAME,...", "The variables to write (all)"},
               discard_option(job.selection),
               thin_option(job.selection),
               {"labels", &job.use_labels, "", "Name a tidy CSV's columns by labels in place of indexes"},
               {"groups", Option::Names{&job.groups}, "GROUP,...",
                "For ArviZ: log_likelihood (the default), posterior_predictive, prior, prior_predictive",
                one_of({"log_likelihood", "posterior_predictive", "prior", "prior_predictive"})},
               observed_option(job.options.observed),
               {"seed", &job.options.seed, "N", "The seed for prior and predictive draws (the fit's)"},
               device_option(job.options.device)});
  request.work = [&](const Listener& listener) {
    const std::vector<std::filesystem::path> files = export_fit(job, listener.note);
    std::vector<std::string> names;
    for (const std::filesystem::path& file : files) names.push_back(printable(file.string()));
    const std::string last = files.size() > 1 ? " to " + files.back().string() : "";
    Outcome outcome = request.reply([&](JsonWriter& json) { json.member("files", names); },
                                    [&] { return fmt::format("Wrote {}{}.\n", files[0].string(), last); });
    outcome.files = files;
    return outcome;
  };
}

}  // namespace warpfrog
