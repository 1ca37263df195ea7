#include <fmt/core.h>
#include <malloc.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "host/backends/ranks/ranks.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/interrupt.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"

namespace warpfrog::cli {
namespace {

enum Status { done = 0, machine_fault = 1, user_fault = 2, not_converged = 3 };

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void tell(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("{}: {}\n", kind, spelt(message)).c_str(), stderr);
}

void note(const std::string& message) {
  clear_progress();
  tell("note", message);
}

Outcome run_with_progress(const Arguments& arguments) {
  ProgressBar bar;
  const bool saves_work =
      std::holds_alternative<SampleJob>(arguments.job) || std::holds_alternative<ResumeJob>(arguments.job);
  const auto show = [&](const Progress& progress) {
    if (saves_work)
      set_patience(progress.phase == Progress::Phase::compiling ? Patience::brief : Patience::full);
    if (!progress.advice.empty()) note(progress.advice);
    bar.show(progress);
  };
  return run_command(arguments, {note, show});
}

int run(const Arguments& arguments) {
  const Outcome outcome = run_with_progress(arguments);
  if (!outcome.stop_advice.empty()) std::fputs((outcome.stop_advice + '\n').c_str(), stderr);
  set_patience(Patience::brief);
  print(spelt(arguments.json ? outcome.json() : outcome.table()));
  if (arguments.json || !outcome.table_has_warnings) {
    for (const std::string& warning : outcome.warnings) tell("warning", warning);
  }
  return status_of_signal().value_or(outcome.converged ? done : not_converged);
}

Status fail(Status status, const std::exception& error) {
  tell("error", cause_of(error));
  return status;
}

std::filesystem::path fit_to_write(const std::vector<std::string>& words) {
  try {
    const Arguments arguments = parse_arguments(words);
    if (const auto* job = std::get_if<SampleJob>(&arguments.job)) return job->output;
    if (const auto* job = std::get_if<ResumeJob>(&arguments.job))
      return job->output.empty() ? job->fit : job->output;
  } catch (const UserError&) {
    // Rank 0 will say what is wrong.
  }
  return {};
}

int run_or_fail(const std::vector<std::string>& words) {
  try {
    const StopScope scope(stop_on_signals());
    if (const auto status = join_ranks({words, [&] { return fit_to_write(words); }, note})) return *status;
    return run(parse_arguments(words));
  } catch (const Stopped&) {
    return status_of_signal().value_or(machine_fault);
  } catch (const UserError& error) {
    return fail(user_fault, error);
  } catch (const std::exception& error) {
    return fail(machine_fault, error);
  }
}

}  // namespace
}  // namespace warpfrog::cli

int main(int argc, char** argv) {
  using namespace warpfrog::cli;
  // glibc would return freed buffers to the kernel, and faulting them in again is a tenth of a short run.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  const int status = run_or_fail({argv + 1, argv + argc});
  warpfrog::dismiss_ranks(status);
  if (status_of_signal()) exit_at_once(status);
  return status;
}
