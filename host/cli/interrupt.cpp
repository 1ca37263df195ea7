#include "host/cli/interrupt.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "host/cli/progress_bar.hpp"
#include "host/toolchain/files.hpp"

namespace warpfrog::cli {
namespace {

std::atomic<int> received = 0;
sem_t wake_up;

// A handler may do little more than this, so a thread does the rest.
void on_signal(int signal) {
  received = signal;
  sem_post(&wake_up);
}

void clean_up_when_woken() {
  while (received == 0) sem_wait(&wake_up);
  toolchain::ScratchFolder::remove_all();
  clear_progress();
  _exit(128 + received);
}

}  // namespace

void exit_cleanly_on_signals() {
  sem_init(&wake_up, 0, 0);
  std::thread(clean_up_when_woken).detach();
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // A limit on file size then fails the write, which is reported and cleaned up like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void yield_to_signal() {
  while (received != 0) pause();
}

}  // namespace warpfrog::cli
