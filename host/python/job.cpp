#include "host/python/job.hpp"

#include <hdf5.h>
#include <pthread.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <system_error>
#include <utility>

#include "host/support/stop.hpp"

namespace warpfrog::python {
namespace {

using Task = std::packaged_task<Outcome()>;

// The thread gets at least a main thread's stack. std::thread would give 2 MB under `ulimit -s unlimited`.
void start_thread(std::unique_ptr<Task> owned) {
  const auto enter = [](void* given) -> void* {
    (*std::unique_ptr<Task>(static_cast<Task*>(given)))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{16} << 20);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, enter, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  static_cast<void>(owned.release());
}

}  // namespace

struct Job::State {
  std::stop_source stop;
  std::mutex mutex;
  std::vector<std::string> notes;
  std::optional<Progress> progress;

  Outcome run(const Work& work) {
    const auto note = [this](const std::string& message) {
      const std::lock_guard lock(mutex);
      notes.push_back(message);
    };
    const auto show = [this](const Progress& now) {
      const std::lock_guard lock(mutex);
      progress = now;
    };
    const StopScope scope(stop.get_token());
    return work({note, show});
  }
};

Job::Job(Work work) : state_(std::make_shared<State>()) {
  // The work is destroyed before the result is ready, so that the fits it holds in memory are freed by then.
  auto task = std::make_unique<Task>([state = state_, work = std::move(work)]() mutable {
    return state->run(std::exchange(work, nullptr));
  });
  outcome_ = task->get_future().share();
  start_thread(std::move(task));
}

bool Job::wait(double seconds) const {
  return outcome_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
}

void Job::stop() { state_->stop.request_stop(); }

std::vector<std::string> Job::take_notes() {
  const std::lock_guard lock(state_->mutex);
  return std::exchange(state_->notes, {});
}

std::string Job::progress() const {
  const std::lock_guard lock(state_->mutex);
  return state_->progress ? progress_line(*state_->progress) : "";
}

bool Job::has_chains() const {
  const std::lock_guard lock(state_->mutex);
  return state_->progress && state_->progress->phase != Progress::Phase::compiling;
}

std::unique_lock<std::mutex> turn_at_hdf5() {
#ifdef H5_HAVE_THREADSAFE
  return {};
#else
  static std::mutex mutex;
  return std::unique_lock(mutex);
#endif
}

}  // namespace warpfrog::python
