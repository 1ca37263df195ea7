#include <fmt/core.h>
#include <malloc.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "host/cli/arguments.hpp"
#include "host/cli/bench_results.hpp"
#include "host/cli/comparison_results.hpp"
#include "host/cli/diagnosis_results.hpp"
#include "host/cli/grid_results.hpp"
#include "host/cli/interrupt.hpp"
#include "host/cli/json_results.hpp"
#include "host/cli/prediction_results.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/files/text_file.hpp"
#include "models/error.hpp"

namespace warpfrog::cli {
namespace {

enum Status { done = 0, machine_fault = 1, user_fault = 2, not_converged = 3 };

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void tell(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("{}: {}\n", kind, message).c_str(), stderr);
}

void note(const std::string& message) { tell("note", message); }

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) tell("warning", warning);
}

std::string shape_of(const SampleResult& run) {
  return fmt::format("{} of {}", counted(run.chains, "chain"), counted(run.draws, "draw"));
}

Status run(const std::string& text, const Arguments&) {
  print(text);
  return done;
}

Fit sample_with_progress(const SampleJob& job) {
  ProgressBar bar;
  return sample_to_file(job, note, [&](const Progress& progress) { bar.show(progress); });
}

Status run(const SampleJob& job, const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const Fit fit = sample_with_progress(job);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const SampleResult& result = fit.run;
  if (arguments.json) {
    print(sample_json(fit, job, seconds));
    warn(result.verdict.warnings);
  } else {
    const std::string hint = fmt::format("`warpfrog summary {} --all` shows all.", job.output.string());
    print(
        fmt::format("{} on {}, after {} of warm-up, with seed {}\n\n{}\n{}\nWrote {} in {:.2f} s, of which "
                    "{:.2f} s compiling.\n",
                    shape_of(result), result.device, result.warmup, job.options.seed,
                    summary_table(fit, arguments.table, std::nullopt, hint), verdict_text(result),
                    job.output.string(), seconds, result.seconds.compile));
  }
  return result.verdict.converged ? done : not_converged;
}

Status run(const DensityJob& job, const Arguments& arguments) {
  if (!job.values.empty()) {
    const SplitDensity result = density_at_values(job, note);
    print(arguments.json ? split_density_json(result) : split_density_table(result));
    return done;
  }
  if (job.points.empty()) throw UserError("density needs --at or --values\nSee `warpfrog density --help`.");
  const std::vector<PointDensity> points = density_at_points(job, note);
  print(arguments.json ? density_json(points) : density_table(points));
  return done;
}

Status run(const GridJob& job, const Arguments& arguments) {
  const PosteriorGrid grid = run_grid(job, note);
  print(arguments.json ? grid_json(grid) : grid_table(grid, arguments.table.all_rows));
  for (const std::string& warning : grid.warnings) tell("warning", warning);
  return done;
}

Status run(const BenchJob& job, const Arguments& arguments) {
  const std::vector<ThroughputCurve> curves = measure_throughput(job, note);
  print(arguments.json ? bench_json(curves) : bench_tables(curves));
  return done;
}

Status run(const SummaryJob& job, const Arguments& arguments) {
  const Fit fit = summarize_files(job);
  if (arguments.json) {
    print(summary_json(fit, arguments.table.only));
  } else {
    print(fmt::format("{}\n\n{}\n{}", shape_of(fit.run),
                      summary_table(fit, arguments.table, job.hdi_mass, "--all or --only NAME shows more."),
                      verdict_text(fit.run)));
  }
  return done;
}

Status run(DiagnoseJob job, const Arguments& arguments) {
  if (!arguments.json && !arguments.table.all_rows && job.only.empty()) job.most_elements = 10;
  const Diagnosis diagnosis = diagnose(job);
  print(arguments.json ? diagnosis_json(diagnosis) : diagnosis_tables(diagnosis));
  return done;
}

Status run(const LooJob& job, const Arguments& arguments) {
  const LooResult result = cross_validate(job);
  print(arguments.json ? loo_json(result) : loo_table(result, arguments.table.all_rows));
  if (arguments.json) warn(result.warnings);
  return done;
}

Status run(const CompareJob& job, const Arguments& arguments) {
  const Comparison comparison = compare_fits(job);
  print(arguments.json ? comparison_json(comparison, job) : comparison_table(comparison, job));
  if (arguments.json) warn(comparison.warnings);
  return done;
}

Status run(const PriorJob& job, const Arguments& arguments) {
  const PriorResult result = summarize_prior(job, note);
  const Verdict& verdict = result.fit.run.verdict;
  print(arguments.json ? prior_json(result) : prior_tables(result, job, arguments.table));
  if (arguments.json) warn(verdict.warnings);
  return result.fit.has_verdict && !verdict.converged ? not_converged : done;
}

Status run(const PredictJob& job, const Arguments& arguments) {
  const PredictResult result = predict(job, note);
  print(arguments.json ? predict_json(result) : predict_tables(result, job, arguments.table));
  return done;
}

Status run(const CheckJob& job, const Arguments& arguments) {
  const CheckResult result = check_fit(job, note);
  print(arguments.json ? check_json(result) : check_tables(result, arguments.table));
  return done;
}

Status run(const ExportJob& job, const Arguments& arguments) {
  const std::vector<std::filesystem::path> files = export_fit(job, note);
  const std::string last = files.size() > 1 ? " to " + files.back().string() : "";
  print(arguments.json ? files_json(files) : fmt::format("Wrote {}{}.\n", files[0].string(), last));
  return done;
}

Status fail(Status status, std::string_view cause) {
  yield_to_signal();
  tell("error", cause);
  return status;
}

}  // namespace
}  // namespace warpfrog::cli

int main(int argc, char** argv) {
  using namespace warpfrog::cli;
  // glibc would return freed buffers to the kernel, and faulting them in again is a tenth of a short run.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  try {
    exit_cleanly_on_signals();
    const Arguments arguments = parse_arguments(argc, argv);
    return std::visit([&](const auto& job) { return run(job, arguments); }, arguments.job);
  } catch (const warpfrog::UserError& error) {
    return fail(user_fault, error.what());
  } catch (const std::bad_alloc&) {
    return fail(machine_fault, "out of memory. Fewer chains or draws, --thin or --keep would need less");
  } catch (const std::exception& error) {
    return fail(machine_fault, error.what());
  }
}
