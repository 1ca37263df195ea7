#include "host/cli/json_results.hpp"

#include "diagnostics/probabilities.hpp"
#include "host/cli/tables.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/report/report.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog::cli {
namespace {

void write_row(JsonWriter& json, const Row& row) {
  const Summary& s = row.element->summary;
  json.object(row.element->name, [&] {
    if (row.label != row.element->name) json.member("label", row.label);
    json.statistic("mean", s.mean);
    json.statistic("sd", s.sd);
    json.statistic("q5", s.q5);
    json.statistic("q50", s.q50);
    json.statistic("q95", s.q95);
    json.statistic("hdi_low", s.hdi_low);
    json.statistic("hdi_high", s.hdi_high);
    json.statistic("mcse_mean", s.mcse_mean);
    json.statistic("mcse_sd", s.mcse_sd);
    json.statistic("ess_bulk", s.ess_bulk);
    json.statistic("ess_tail", s.ess_tail);
    json.statistic("rhat", s.rhat);
    json.statistic("rhat_nested", s.rhat_nested);
    if (row.integer_draws.empty()) return;
    json.object("probabilities", [&] {
      for (const ValueProbability& each : value_probabilities(row.integer_draws.by_column()))
        json.member(std::to_string(each.value), each.probability);
    });
  });
}

void write_path(JsonWriter& json, std::string_view key, const std::filesystem::path& path) {
  json.member(key, path.empty() ? std::nullopt : std::optional(printable(path.string())));
}

void write_judged_draws(JsonWriter& json, const Fit& fit, const std::vector<std::string>& only) {
  const SampleResult& run = fit.run;
  const auto if_recorded = [](const auto& stat, std::size_t count) {
    return stat.empty() ? std::nullopt : std::optional(count);
  };
  json.member("chains", run.chains);
  json.member("draws", run.draws);
  json.member("complete", run.is_complete);
  json.member("converged", run.verdict.converged);
  json.member("warnings", run.verdict.warnings);
  json.member("divergences", if_recorded(run.stats.diverging, run.divergences));
  json.member("max_depth_hits",
              fit.max_depth > 0 ? if_recorded(run.stats.tree_depth, run.max_depth_hits) : std::nullopt);
  json.statistic("e_bfmi", run.e_bfmi);
  write_summary(json, fit, only);
}

}  // namespace

void write_summary(JsonWriter& json, const Fit& fit, const std::vector<std::string>& only) {
  json.object("summary", [&] {
    for (const Row& row : select_rows(fit, only)) write_row(json, row);
  });
}

void write_lines(JsonWriter& json, const std::vector<SourceLine>& lines) {
  json.write("lines");
  json.array(lines, [&](const SourceLine& line) {
    json.object([&] {
      json.member("line", line.number);
      json.member("text", printable(trimmed(line.text)));
    });
  });
}

std::string sample_json(const Fit& fit, double total_seconds) {
  const SampleResult& run = fit.run;
  JsonWriter json;
  json.object([&] {
    json.member("device", run.device);
    json.member("devices", run.devices);
    json.member("precision", run.precision);
    write_path(json, "output", fit.file);
    json.member("seed", fit.seed);
    json.member("warmup", run.warmup);
    json.member("thin", run.thin);
    json.member("step_size", run.step_size);
    json.member("metric_rank", run.metric_rank);
    json.member("gradients", run.gradients);
    json.member("restarted_chains", run.restarted_chains);
    json.object("seconds", [&] {
      json.member("compile", run.seconds.compile);
      json.member("warmup", run.seconds.warmup);
      json.member("sampling", run.seconds.sampling);
      json.member("judging", run.seconds.judging);
      json.member("total", total_seconds);
    });
    write_judged_draws(json, fit, {});
  });
  return json.text() + '\n';
}

std::string stopped_json(const Fit& fit) {
  JsonWriter json;
  json.object([&] {
    write_path(json, "output", fit.file);
    write_path(json, "checkpoint", fit.checkpoint);
    json.member("chains", fit.run.chains);
    json.member("draws", fit.run.draws);
    json.member("complete", false);
    json.member("converged", false);
    json.member("warnings", fit.run.verdict.warnings);
  });
  return json.text() + '\n';
}

std::string summary_json(const Fit& fit, const std::vector<std::string>& only) {
  JsonWriter json;
  json.object([&] { write_judged_draws(json, fit, only); });
  return json.text() + '\n';
}

std::string density_json(const std::vector<PointDensity>& points) {
  JsonWriter json;
  json.object([&] {
    json.write("points");
    json.array(points, [&](const PointDensity& point) {
      json.object([&] {
        json.member("log_density", point.log_density);
        json.member("gradient", point.gradient);
      });
    });
  });
  return json.text() + '\n';
}

std::string report_json(const ReportResult& result, const ReportJob& job) {
  JsonWriter json;
  json.object([&] {
    json.member("output", printable(job.output.string()));
    json.member("bytes", result.bytes);
    json.write("fits");
    json.array(result.fits, [&](const ReportedFit& fit) {
      json.object([&] {
        json.member("name", fit.name);
        json.member("converged", fit.verdict.converged);
        json.member("warnings", fit.verdict.warnings);
      });
    });
    json.member("plots", result.plots);
    json.member("omitted", result.omissions);
  });
  return json.text() + '\n';
}

std::string files_json(const std::vector<std::filesystem::path>& files) {
  JsonWriter json;
  json.object([&] {
    json.write("files");
    json.array(files, [&](const std::filesystem::path& file) { json.write(printable(file.string())); });
  });
  return json.text() + '\n';
}

}  // namespace warpfrog::cli
