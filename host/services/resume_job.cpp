#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include "host/formats/checkpoint/stored_run.hpp"
#include "host/formats/fit/settings.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/services/model_jobs.hpp"
#include "host/services/run_to_file.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

// Returns the fit's path, given that of the fit, its checkpoint, or the incomplete draws beside it.
fs::path fit_meant_by(const fs::path& path) {
  std::error_code error;
  const bool exists = fs::exists(location_of(path), error);
  if (exists && path.extension() == checkpoint_extension && !is_netcdf(path))
    return fs::path(path).replace_extension();
  if (has_checkpoint(path)) return path;
  if (!exists) {
    throw UserError(fmt::format("there is nothing to resume: neither {} nor {} exists", path.string(),
                                checkpoint_path(path).string()));
  }
  const fs::path fit = (path.parent_path() / path.stem().stem()) += path.extension();
  const bool is_beside = incomplete_path(fit) == path && has_checkpoint(fit);
  return is_beside && run_in_checkpoint(checkpoint_path(fit)).inputs.run_id == id_of_incomplete_fit(path)
             ? fit
             : path;
}

bool has_complete_fit(const fs::path& fit) { return is_netcdf(fit) && !id_of_incomplete_fit(fit); }

std::string settings_but_the_goal(SampleOptions options) {
  options.draws = {};
  options.ess = 0;
  options.device = "";
  return settings_json(options);
}

// Whether the run of a checkpoint begins with the draws of a fit.
bool extends(const StoredRun& unfinished, const StoredRun& fit) {
  const RunInputs &a = unfinished.inputs, &b = fit.inputs;
  const auto are_same = [](const auto& x, const auto& y) {
    return x.first == y.first && have_same_numbers(x.second, y.second);
  };
  return unfinished.saved && fit.saved && unfinished.saved->state.draws >= fit.saved->state.draws &&
         a.program == b.program && settings_but_the_goal(a.options) == settings_but_the_goal(b.options) &&
         std::ranges::equal(a.data.values, b.data.values, are_same);
}

// False if `fit` is of an earlier run, which this run was started to replace.
bool is_own_fit(const StoredRun& run, const fs::path& fit) {
  try {
    return !run.checkpoint || (is_netcdf(fit) && extends(run, run_in_fit(fit)));
  } catch (const UserError&) {
    return false;
  }
}

StoredRun run_beside(const fs::path& fit) {
  try {
    return run_in_checkpoint(checkpoint_path(fit));
  } catch (const UserError& error) {
    if (!is_netcdf(fit)) throw;
    throw UserError(
        fmt::format("{}. Without that file, `resume` goes on from {}", error.what(), fit.string()));
  }
}

// A checkpoint wins over the fit, unless the job may well be meant to extend the fit of an earlier run.
StoredRun run_meant_by(const ResumeJob& job, const fs::path& fit) {
  if (!has_checkpoint(fit)) return run_in_fit(fit);
  StoredRun unfinished = run_beside(fit);
  const bool may_mean_fit = job.fit == fit && (job.draws || job.ess || job.restart);
  if (!may_mean_fit || !has_complete_fit(fit)) return unfinished;
  StoredRun finished = run_in_fit(fit);
  if (extends(unfinished, finished)) return unfinished;
  if (job.restart) return finished;
  throw UserError(fmt::format(
      "{0} is finished, and {1} is of another run. {3} extends {0}, and `{2}` continues the other run",
      fit.string(), checkpoint_path(fit).string(), resume_command(checkpoint_path(fit)),
      option_name("restart")));
}

void require_no_additions(const fs::path& fit, const Model& model) {
  const std::vector<std::string> added = additions_to_fit(fit, model);
  if (added.empty()) return;
  throw UserError(fmt::format("{} also holds {}, which the extended fit would lack. Give another {}",
                              fit.string(), listed(added), option_name("output")));
}

// Gives the run the job's number of draws or ESS, and returns whether that changes its goal.
bool set_goal(const ResumeJob& job, StoredRun& run) {
  SampleOptions& options = run.inputs.options;
  if (job.draws && job.ess) throw UserError(option_name("draws") + " excludes " + option_name("ess"));
  const std::size_t draws = run.saved ? run.saved->state.draws : 0;
  if (job.draws && std::cmp_less(*job.draws, draws)) {
    throw UserError(
        fmt::format("{} is the total for each chain, and must be at least the {} that the run has, but is {}",
                    option_name("draws"), draws, *job.draws));
  }
  const bool is_new =
      job.draws ? job.draws != options.draws : job.ess && (options.draws || job.ess != options.ess);
  if (!is_new) return false;
  options.draws = job.draws;
  options.ess = job.ess.value_or(options.ess);
  if (run.saved) run.saved->has_new_goal = true;
  return true;
}

// Names the release, device or machine that the run began on, if that may give other draws than this one.
std::string change_of_platform(const ResumeJob& job, const StoredRun& run) {
  const Platform present = Platform::present();
  const std::string& device = run.saved->state.shape.device;
  if (run.platform.version != present.version) return "warpfrog " + run.platform.version;
  if (job.device != "auto" && !job.device.starts_with(device)) return printable(device);
  const bool has_moved = !run.platform.processor.empty() && run.platform.processor != present.processor;
  return has_moved && device != "cuda" ? "another kind of machine" : "";
}

void tell_of_past(const ResumeJob& job, const StoredRun& run, const fs::path& fit, const Notify& notify) {
  const std::string source = (run.checkpoint ? checkpoint_path(fit) : fit).string();
  if (run.checkpoint && run.checkpoint->has_damage)
    notify(fmt::format("{} is damaged after byte {}, so the work from there on is done again", source,
                       run.checkpoint->size));
  if (!run.saved) return notify(fmt::format("resuming {} from the start", source));
  const RunState& state = run.saved->state;
  if (state.sampling.is_finished && !run.saved->has_new_goal)
    return notify(fmt::format("{} is complete already. A higher {} or {} extends it", source,
                              option_name("draws"), option_name("ess")));
  notify(state.draws > 0
             ? fmt::format("resuming {} after {} of each chain", source, counted(state.draws, "draw"))
             : fmt::format("resuming {} after {} of warm-up", source, state.warmup.transitions));
  if (state.draws > 0 && state.warmup.stage == WarmupState::Stage::starting) {
    if (state.shape.dimension + state.shape.integers > 0)
      notify("it does not hold its metric, so the chains warm up again before they go on");
  } else if (const std::string change = change_of_platform(job, run); !change.empty()) {
    notify(fmt::format("the run began on {}. It stays valid, but may not give the draws of an unbroken run",
                       change));
  }
}

}  // namespace

Fit resume_to_file(const ResumeJob& job, const Notify& notify, const ProgressCallback& progress) {
  const fs::path fit = fit_meant_by(job.fit);
  const fs::path output = job.output.empty() ? fit : job.output;
  RunToFile target(output, {checkpoint_path(fit)}, job.checkpoint_every);
  require_netcdf_name(job.output);
  Checkpoint* const checkpoint = target.checkpoint();
  const bool is_in_place = fs::weakly_canonical(fs::absolute(checkpoint_path(output))) ==
                           fs::weakly_canonical(fs::absolute(checkpoint_path(fit)));
  if (checkpoint) is_in_place ? checkpoint->claim_to_resume() : checkpoint->claim(job.restart, notify);

  StoredRun run = run_meant_by(job, fit);
  const bool replaces_own_fit = is_in_place && is_own_fit(run, fit);
  const bool has_new_goal = set_goal(job, run);
  if (notify) tell_of_past(job, run, fit, notify);
  const auto inputs = std::make_shared<RunInputs>(std::move(run.inputs));
  SampleOptions& options = inputs->options;
  const bool has_new_device = job.device != "auto" && std::exchange(options.device, job.device) != job.device;
  options.threads = job.threads;
  options.stop = job.stop;
  options.memory = job.memory;
  target.adapt(options);
  const bool is_complete = !run.checkpoint && inputs->run_id.empty();
  if (inputs->run_id.empty()) inputs->run_id = new_run_id();

  const std::optional<Model> model = bind_unless_stopped(
      Program::from_text(inputs->program, fmt::format("the program in {}", fit.string())), *inputs);
  if (!model) return {.run = stopped_at_the_start()};
  const bool is_written = is_in_place && is_complete && !has_new_goal;
  if (replaces_own_fit && !is_written) require_no_additions(fit, *model);
  if (checkpoint && run.checkpoint && is_in_place && !has_new_goal && !has_new_device) {
    checkpoint->go_on(inputs, *run.checkpoint);
  } else if (checkpoint) {
    checkpoint->go_on_in_new_file(inputs, run.checkpoint ? run.checkpoint->seconds : 0);
  }
  return target.run(*model, *inputs, run.saved ? &*run.saved : nullptr, is_written, notify, progress);
}

std::string stop_advice(const Fit& fit) {
  if (is_in_memory(fit.file)) return "Stopped. The draws so far are in the fit.";
  if (fit.checkpoint.empty()) return "Stopped before the chains had begun. No work is lost.";
  const fs::path output = fs::path(fit.checkpoint).replace_extension();
  const SampleResult& run = fit.run;
  std::string text = run.draws > 0 ? fmt::format("Stopped after {} of {}.", counted(run.chains, "chain"),
                                                 counted(run.draws, "draw"))
                                   : "Stopped before the first draws.";
  if (!fit.file.empty()) text += fmt::format(" They are in {}, marked as incomplete.", fit.file.string());
  std::error_code error;
  if (behind_link(fit.file) != output && fs::exists(output, error))
    text += fmt::format(" {} is as it was.", output.string());
  return text + fmt::format("\nThe run is saved in {}. To go on:\n  {}", fit.checkpoint.string(),
                            resume_command(output));
}

}  // namespace warpfrog
