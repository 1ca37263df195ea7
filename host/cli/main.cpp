#include <fmt/core.h>
#include <malloc.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "host/backends/ranks/ranks.hpp"
#include "host/cli/command_line.hpp"
#include "host/cli/interrupt.hpp"
#include "host/support/error.hpp"
#include "host/support/stop.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog::cli {
namespace {

enum Status { done = 0, machine_fault = 1, user_fault = 2, not_converged = 3 };

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void tell(std::string_view kind, std::string_view message) {
  show_progress("");
  std::fputs(fmt::format("{}: {}\n", kind, spelt(message)).c_str(), stderr);
}

void note(const std::string& message) { tell("note", message); }

int run(Request& request) {
  std::optional<Progress::Phase> phase;
  Stopwatch since_shown;
  const auto show = [&](const Progress& progress) {
    if (request.fit_to_write)
      set_patience(progress.phase == Progress::Phase::compiling ? Patience::brief : Patience::full);
    // Ten lines a second are as many as anyone can read.
    if (std::exchange(phase, progress.phase) == progress.phase && since_shown.seconds() < 0.1) return;
    since_shown = {};
    show_progress(progress_line(progress));
  };
  const Outcome outcome = request.run({note, show});
  if (phase) show_progress("");
  if (!outcome.stop_advice.empty()) std::fputs((outcome.stop_advice + '\n').c_str(), stderr);
  set_patience(Patience::brief);
  print(outcome.json + outcome.table);
  if (request.view.wants_json || !outcome.table_has_warnings) {
    for (const std::string& warning : outcome.warnings) tell("warning", warning);
  }
  if (outcome.has_failed) return machine_fault;
  return status_of_signal().value_or(outcome.converged ? done : not_converged);
}

Status fail(Status status, const std::exception& error) {
  tell("error", cause_of(error));
  return status;
}

std::filesystem::path fit_to_write(const std::vector<std::string>& words) {
  try {
    const auto parsed = parse_command_line(words);
    const auto* const request = std::get_if<0>(&parsed);
    if (request && (*request)->fit_to_write) return (*request)->fit_to_write();
  } catch (const UserError&) {
    // Rank 0 will say what is wrong.
  }
  return {};
}

int run_or_fail(const std::vector<std::string>& words) {
  try {
    const StopScope scope(stop_on_signals());
    if (const auto status = join_ranks({words, [&] { return fit_to_write(words); }, note})) return *status;
    const auto parsed = parse_command_line(words);
    if (const auto* const request = std::get_if<0>(&parsed)) return run(**request);
    print(std::get<std::string>(parsed));
    return done;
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
