#include "host/cli/interrupt.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "host/support/files.hpp"

namespace warpfrog::cli {
namespace {

std::atomic<int> first_signal = 0;
std::atomic<bool> is_urged = false;
std::atomic<Patience> present_patience = Patience::none;
sem_t wake_up;

// A signal handler may safely do little more than this, so a thread does the rest.
void on_signal(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
  if (signal != SIGHUP) is_urged = true;
  sem_post(&wake_up);
}

// Signals in the first second count as one, since `timeout` and launchers send theirs twice.
void wait_for_command() {
  std::this_thread::sleep_for(std::chrono::seconds(1));
  if (present_patience != Patience::full) return;
  is_urged = false;
  show_progress("");
  std::fputs("Writing the draws so far. Another Ctrl-C leaves only the checkpoint.\n", stderr);
  while (!is_urged) sem_wait(&wake_up);
}

void stop_when_woken(std::stop_source&& source) {
  while (first_signal == 0) sem_wait(&wake_up);
  // The same Ctrl-C may have ended whatever reads our output.
  std::signal(SIGPIPE, SIG_IGN);
  source.request_stop();
  if (present_patience != Patience::none) wait_for_command();
  exit_at_once(128 + first_signal);
}

}  // namespace

void show_progress(const std::string& line) {
  static const char* const kind = std::getenv("TERM");
  static const bool is_terminal = isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
  if (is_terminal) std::fputs(("\r\x1B[K" + line).c_str(), stderr);
}

std::stop_token stop_on_signals() {
  const std::stop_source source;
  sem_init(&wake_up, 0, 0);
  std::thread(stop_when_woken, source).detach();
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // A limit on file size then fails the write, which is reported and cleaned up like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return source.get_token();
}

void set_patience(Patience patience) { present_patience = patience; }

std::optional<int> status_of_signal() {
  return first_signal == 0 ? std::nullopt : std::optional(128 + first_signal);
}

void exit_at_once(int status) {
  ScratchFolder::remove_all();
  show_progress("");
  _exit(status);
}

}  // namespace warpfrog::cli
