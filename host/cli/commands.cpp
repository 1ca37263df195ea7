#include "host/cli/commands.hpp"

#include <fmt/core.h>

#include <memory>
#include <new>
#include <utility>

#include "host/cli/bench_results.hpp"
#include "host/cli/comparison_results.hpp"
#include "host/cli/diagnosis_results.hpp"
#include "host/cli/grid_results.hpp"
#include "host/cli/json_results.hpp"
#include "host/cli/layout.hpp"
#include "host/cli/prediction_results.hpp"
#include "host/formats/checkpoint/checkpoint.hpp"
#include "host/formats/checkpoint/stored_run.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog::cli {
namespace {

template <class Result>
std::shared_ptr<const Result> shared(Result result) {
  return std::make_shared<const Result>(std::move(result));
}

std::string shape_of(const SampleResult& run) {
  return fmt::format("{} of {}", counted(run.chains, "chain"), counted(run.draws, "draw"));
}

std::string sample_table(const Fit& fit, const TableOptions& options, double seconds) {
  const SampleResult& run = fit.run;
  const std::string hint = fit.file.empty()
                               ? "--all shows all."
                               : fmt::format("`warpfrog summary {} --all` shows all.", fit.file.string());
  const std::string device = run.devices > 1 ? fmt::format("{} x {}", run.devices, run.device) : run.device;
  std::string text =
      fmt::format("{} on {}, after {} of warm-up, with seed {}\n\n{}\n{}", shape_of(run), device, run.warmup,
                  fit.seed, summary_table(fit, options, std::nullopt, hint), verdict_text(run));
  if (fit.file.empty()) return text;
  return text + fmt::format("\nWrote {} in {:.2f} s, of which {:.2f} s compiling.\n", fit.file.string(),
                            seconds, run.seconds.compile);
}

Outcome outcome_of_run(const std::function<Fit()>& make_fit, const Arguments& arguments) {
  const Stopwatch stopwatch;
  const auto fit = shared(make_fit());
  const double seconds = stopwatch.seconds();
  if (!fit->run.is_complete) {
    return {.json = [fit] { return stopped_json(*fit); },
            .table = [] { return std::string(); },
            .converged = false,
            .stop_advice = stop_advice(*fit)};
  }
  return {.json = [fit, seconds] { return sample_json(*fit, seconds); },
          .table = [&, fit, seconds] { return sample_table(*fit, arguments.table, seconds); },
          .warnings = fit->run.verdict.warnings,
          .converged = fit->run.verdict.converged};
}

Outcome run(const std::string& text, const Arguments&, const Listener&) {
  const auto give = [&text] { return text; };
  return {give, give};
}

Outcome run(const SampleJob& job, const Arguments& arguments, const Listener& listener) {
  return outcome_of_run([&] { return sample_to_file(job, listener.note, listener.progress); }, arguments);
}

Outcome run(const ResumeJob& job, const Arguments& arguments, const Listener& listener) {
  return outcome_of_run([&] { return resume_to_file(job, listener.note, listener.progress); }, arguments);
}

Outcome run(const DensityJob& job, const Arguments&, const Listener& listener) {
  if (!job.values.empty()) {
    const auto result = shared(density_at_values(job, listener.note));
    return {[result] { return split_density_json(*result); },
            [result] { return split_density_table(*result); }};
  }
  if (job.points.empty()) throw UserError("density needs --at or --values\nSee `warpfrog density --help`.");
  const auto points = shared(density_at_points(job, listener.note));
  return {[points] { return density_json(*points); }, [points] { return density_table(*points); }};
}

Outcome run(const GridJob& job, const Arguments& arguments, const Listener& listener) {
  const auto grid = shared(run_grid(job, listener.note));
  return {.json = [grid] { return grid_json(*grid); },
          .table = [&, grid] { return grid_table(*grid, arguments.table.all_rows); },
          .warnings = grid->warnings,
          .table_has_warnings = false};
}

Outcome run(const BenchJob& job, const Arguments&, const Listener& listener) {
  const auto curves = shared(measure_throughput(job, listener.note));
  return {[curves] { return bench_json(*curves); }, [curves] { return bench_tables(*curves); }};
}

Outcome run(const SummaryJob& job, const Arguments& arguments, const Listener&) {
  const auto fit = shared(summarize_files(job));
  const auto table = [&, fit] {
    return fmt::format("{}\n\n{}\n{}", shape_of(fit->run),
                       summary_table(*fit, arguments.table, job.hdi_mass, "--all or --only NAME shows more."),
                       verdict_text(fit->run));
  };
  return {[&, fit] { return summary_json(*fit, arguments.table.only); }, table};
}

Outcome run(DiagnoseJob job, const Arguments& arguments, const Listener&) {
  if (!arguments.json && !arguments.table.all_rows && job.only.empty()) job.most_elements = 10;
  const auto result = shared(diagnose(job));
  return {[result] { return diagnosis_json(*result); }, [result] { return diagnosis_tables(*result); }};
}

Outcome run(const LooJob& job, const Arguments& arguments, const Listener&) {
  const auto result = shared(cross_validate(job));
  return {.json = [result] { return loo_json(*result); },
          .table = [&, result] { return loo_table(*result, arguments.table.all_rows); },
          .warnings = result->warnings};
}

Outcome run(const CompareJob& job, const Arguments&, const Listener&) {
  const auto result = shared(compare_fits(job));
  return {.json = [&, result] { return comparison_json(*result, job); },
          .table = [&, result] { return comparison_table(*result, job); },
          .warnings = result->warnings};
}

Outcome run(const PriorJob& job, const Arguments& arguments, const Listener& listener) {
  const auto result = shared(summarize_prior(job, listener.note));
  const Verdict& verdict = result->fit.run.verdict;
  return {.json = [result] { return prior_json(*result); },
          .table = [&, result] { return prior_tables(*result, job, arguments.table); },
          .warnings = verdict.warnings,
          .converged = !result->fit.has_verdict || verdict.converged};
}

Outcome run(const PredictJob& job, const Arguments& arguments, const Listener& listener) {
  const auto result = shared(predict(job, listener.note));
  return {[result] { return predict_json(*result); },
          [&, result] { return predict_tables(*result, job, arguments.table); }};
}

Outcome run(const CheckJob& job, const Arguments& arguments, const Listener& listener) {
  const auto result = shared(check_fit(job, listener.note));
  return {[result] { return check_json(*result); },
          [&, result] { return check_tables(*result, arguments.table); }};
}

std::string report_text(const ReportResult& result, const ReportJob& job) {
  std::string text;
  for (const std::string& omission : result.omissions) text += wrapped(omission, "  - ");
  return fmt::format("{}{}Wrote {}, with {}.\n", text.empty() ? "" : "Left out:\n", text, job.output.string(),
                     counted(result.plots.size(), "plot"));
}

Outcome run(const ReportJob& job, const Arguments&, const Listener& listener) {
  const auto result = shared(write_report(job, listener.note));
  std::vector<std::string> warnings;
  for (const ReportedFit& fit : result->fits) {
    if (!fit.verdict.converged)
      warnings.push_back(fmt::format("{} has not converged. The page says why", fit.name));
  }
  return {.json = [&, result] { return report_json(*result, job); },
          .table = [&, result] { return report_text(*result, job); },
          .warnings = warnings,
          .table_has_warnings = false};
}

Outcome run(const ExportJob& job, const Arguments&, const Listener& listener) {
  const std::vector<std::filesystem::path> files = export_fit(job, listener.note);
  const std::string last = files.size() > 1 ? " to " + files.back().string() : "";
  return {[files] { return files_json(files); },
          [files, last] { return fmt::format("Wrote {}{}.\n", files[0].string(), last); }};
}

template <class Job>
std::vector<std::filesystem::path> fits_read_by(const Job& job) {
  if constexpr (requires { job.files; }) return job.files;
  if constexpr (requires { job.fits; }) return job.fits;
  if constexpr (requires { job.fit; }) return {job.fit};
  return {};
}

void note_unfinished_runs(const Arguments& arguments, const Notify& note) {
  if (!note || std::holds_alternative<ResumeJob>(arguments.job)) return;
  for (const auto& fit : std::visit([](const auto& job) { return fits_read_by(job); }, arguments.job)) {
    if (id_of_incomplete_fit(fit)) {
      note(
          fmt::format("{} is incomplete: its run was stopped, and slow generated quantities may be NaN. `{}` "
                      "continues it",
                      fit.string(), resume_command(fit)));
    } else if (has_checkpoint(fit)) {
      note(fmt::format("a run that is to write {} has not finished. If it has stopped, `{}` continues it",
                       fit.string(), resume_command(fit)));
    }
  }
}

}  // namespace

Outcome run_command(const Arguments& arguments, const Listener& listener) {
  note_unfinished_runs(arguments, listener.note);
  return std::visit([&](const auto& job) { return run(job, arguments, listener); }, arguments.job);
}

std::string cause_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  return "out of memory. Fewer chains or draws, --thin or --keep would need less";
}

}  // namespace warpfrog::cli
