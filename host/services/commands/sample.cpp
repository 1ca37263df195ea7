// `sample`, `resume` and `summary`: the commands that give a judged summary of draws.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/analysis/summarize_files.hpp"
#include "host/services/commands/commands.hpp"
#include "host/services/model_jobs.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog {
namespace {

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

void write_result(JsonWriter& json, const Fit& fit, double total_seconds) {
  const SampleResult& run = fit.run;
  json.member("device", run.device);
  json.member("devices", run.devices);
  json.member("precision", run.precision);
  write_path(json, "output", fit.file);
  json.member("seed", fit.seed);
  json.member("warmup", run.warmup);
  json.member("thin", run.thin);
  json.member("step_size", run.step_size);
  json.member("adaptive_step", run.has_adaptive_step);
  json.member("metric_rank", run.metric_rank);
  json.member("reparameterised", run.reparameterised);
  json.member("gradients", run.gradients);
  json.member("restarted_chains", run.restarted_chains);
  json.objects("moves", run.moves, [&](const MovedChains& move) {
    constexpr std::array kinds = {"from_slope", "from_mode", "to_mode"};
    json.member("kind", kinds.at(static_cast<std::size_t>(move.kind)));
    json.member("chains", move.chains);
    json.member("place", move.place);
    json.member("log_weight", move.log_weight);
  });
  json.objects("rejections", run.rejections, [&](const Rejections& line) {
    json.member("place", printable(line.place));
    json.member("cause", printable(line.cause));
    json.member("warmup", line.in_warmup);
    json.member("sampling", line.in_sampling);
    json.member("generated_quantities", line.in_generated_quantities);
  });
  if (run.traffic) {
    json.object("traffic", [&] {
      json.member("warmup_bytes", run.traffic->warmup_bytes);
      json.member("sampling_bytes", run.traffic->sampling_bytes);
      json.member("allocations", run.traffic->allocations);
    });
  }
  json.object("seconds", [&] {
    json.member("compile", run.seconds.compile);
    json.member("warmup", run.seconds.warmup);
    json.member("sampling", run.seconds.sampling);
    json.member("judging", run.seconds.judging);
    json.member("total", total_seconds);
  });
  write_judged_draws(json, fit, {});
}

void write_stopped_run(JsonWriter& json, const Fit& fit) {
  write_path(json, "output", fit.file);
  write_path(json, "checkpoint", fit.checkpoint);
  json.member("chains", fit.run.chains);
  json.member("draws", fit.run.draws);
  json.member("complete", false);
  json.member("converged", false);
  json.member("warnings", fit.run.verdict.warnings);
}

// Describes the problems that warm-up met and dealt with. None of them counts against the verdict.
std::string warmup_notes(const SampleResult& run) {
  constexpr std::size_t most_notes = 3;  // of each kind; the JSON lists all
  std::string text;
  if (!run.reparameterised.empty())
    text += wrapped(fmt::format("Reparameterised {} for sampling.", fmt::join(run.reparameterised, ", ")));
  for (std::size_t i = 0; i < std::min(run.moves.size(), most_notes); ++i)
    text += wrapped(sentence_for(run.moves[i]));
  if (run.moves.size() > most_notes)
    text += fmt::format("And {}.\n", counted(run.moves.size() - most_notes, "more move"));
  std::size_t shown = 0;
  for (const Rejections& line : run.rejections) {
    if (line.in_warmup == 0 || ++shown > most_notes) continue;
    text += wrapped(
        printable(fmt::format("Warm-up rejected {}{}{}. For example: {}", counted(line.in_warmup, "proposal"),
                              line.place.empty() ? "" : " at ", line.place, line.cause)));
  }
  return text;
}

std::string sample_table(const Fit& fit, const View& view, double seconds) {
  const SampleResult& run = fit.run;
  const std::string hint = fit.file.empty()
                               ? option_name("all") + " shows all."
                               : fmt::format("`warpfrog summary {} --all` shows all.", fit.file.string());
  const std::string device = run.devices > 1 ? fmt::format("{} x {}", run.devices, run.device) : run.device;
  std::string text =
      fmt::format("{} on {}, after {} of warm-up, with seed {}\n\n{}\n{}", shape_of(run.chains, run.draws),
                  device, run.warmup, fit.seed, summary_table(fit, view, std::nullopt, hint),
                  verdict_text(run, view) + warmup_notes(run));
  if (fit.file.empty()) return text;
  return text + fmt::format("\nWrote {} in {:.2f} s, of which {:.2f} s compiling.\n", fit.file.string(),
                            seconds, run.seconds.compile);
}

Outcome run_chains(const Request& request, const std::function<Fit()>& make_fit) {
  const Stopwatch stopwatch;
  const Fit fit = make_fit();
  const double seconds = stopwatch.seconds();
  const SampleResult& run = fit.run;
  Outcome outcome = request.reply(
      [&](JsonWriter& json) {
        run.is_complete ? write_result(json, fit, seconds) : write_stopped_run(json, fit);
      },
      [&] { return run.is_complete ? sample_table(fit, request.view, seconds) : ""; },
      run.is_complete ? run.verdict.warnings : std::vector<std::string>());
  outcome.converged = run.is_complete && run.verdict.converged;
  if (!run.is_complete) outcome.stop_advice = stop_advice(fit);
  if (!fit.file.empty()) outcome.files = {fit.file};
  return outcome;
}

template <class Job>
void add_run_options(Request& request, Job& job) {
  request.add(
      {{"checkpoint_every", &job.checkpoint_every, "X", "Seconds between checkpoints (1, growing to 60)"},
       {"restart", &job.restart, "", "Discard the checkpoint of another run at the output"},
       all_option(request.view)});
}

}  // namespace

void define_sample(Request& request) {
  auto& job = request.hold<SampleJob>();
  job.options.seed = random_seed();
  request.summary = "Draw from a model's posterior, write the fit and judge it";
  request.examples = R"(Examples:
  warpfrog sample coin.stan --data coin.json
  warpfrog sample hierarchical.stan --data farms.csv --ess 4000 --seed 1
  warpfrog sample regression.stan --data farms.csv --columns y=yield --columns x=rain,farm
  warpfrog sample mixture.stan --data mixture.json --chains 2048 --draws 100 --json
  warpfrog sample coin.stan --data coin.json --sampler hmc --steps 10 --step-size 0.2 --warmup 0)";
  request.add(model_options(job.model));
  request.add({{"output", &job.output, "FIT.nc", "The fit (the model's name, in this folder)"}});
  request.add(sampling_options(job.options));
  request.option("init").field = text_or_arrays("init", job.init, job.options.init_values);
  request.option("metric").field = text_or_arrays("metric", job.metric, job.options.metric_values);
  add_run_options(request, job);
  request.fit_to_write = [&] {
    return job.output.empty() ? job.model.program.filename().replace_extension(".nc") : job.output;
  };
  request.work = [&](const Listener& listener) {
    job.output = request.fit_to_write();
    if (!job.options.metric_values.empty()) job.options.metric = MetricKind::given;
    return run_chains(request, [&] { return sample_to_file(job, listener.note, listener.progress); });
  };
}

void define_resume(Request& request) {
  auto& job = request.hold<ResumeJob>();
  request.summary = "Continue a run that was stopped, or extend a fit";
  request.examples = R"(Examples:
  warpfrog resume mixture.nc
  warpfrog resume mixture.nc --ess 10000
  warpfrog resume mixture.nc --draws 5000 --output longer.nc)";
  request.add({{"fit", &job.fit, "FILE", "The output of the run, even if only its checkpoint exists",
                Option::Rule(), Option::Use::positional},
               {"output", &job.output, "FIT.nc", "Write here, and leave FIT as it is (FIT)"},
               {"draws", &job.draws, "N", "Draws per chain, with those that it has"},
               {"ess", &job.ess, "X", "Bulk and tail ESS to reach"},
               {"device", &job.device, "cpu|cuda", "Where to compute (as the run did)"},
               threads_option(job.threads),
               memory_option(job.memory)});
  request.option("draws").excludes = "ess";
  add_run_options(request, job);
  request.fit_to_write = [&] { return job.output.empty() ? job.fit : job.output; };
  request.work = [&](const Listener& listener) {
    return run_chains(request, [&] { return resume_to_file(job, listener.note, listener.progress); });
  };
}

void define_summary(Request& request) {
  auto& job = request.hold<SummaryJob>();
  View& view = request.view;
  request.summary = "Summarise and judge stored draws";
  request.examples = R"(Examples:
  warpfrog summary hierarchical.nc --only level,tau --hdi 0.9
  warpfrog summary output_1.csv output_2.csv output_3.csv output_4.csv --json)";
  request.add({fits_option(job.files),
               discard_option(job.selection),
               thin_option(job.selection),
               hdi_option(job.hdi_mass),
               {"superchains", &job.superchains, "N", "Groups of consecutive chains, for nested R-hat"},
               {"only", Option::Names{&view.only}, "NAME,...", "Print these variables, in full"},
               all_option(view),
               device_option(job.device)});
  request.work = [&](const Listener&) {
    const Fit fit = summarize_files(job);
    const auto table = [&] {
      const std::string hint = option_name("all") + " or " + option_with("only", "NAME") + " shows more.";
      return fmt::format("{}\n\n{}\n{}", shape_of(fit.run.chains, fit.run.draws),
                         summary_table(fit, view, job.hdi_mass, hint), verdict_text(fit.run, view));
    };
    return request.reply([&](JsonWriter& json) { write_judged_draws(json, fit, view.only); }, table);
  };
}

}  // namespace warpfrog
