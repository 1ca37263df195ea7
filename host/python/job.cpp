#include "host/python/job.hpp"

#include <hdf5.h>
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <optional>
#include <stop_token>
#include <system_error>
#include <utility>

#include "host/support/stop.hpp"

namespace warpfrog::python {
namespace {

// The thread gets at least the stack of a main thread. std::thread would give 2 MB under `ulimit -s
// unlimited`.
void start_thread(std::function<void()> body) {
  using Body = std::function<void()>;
  auto owned = std::make_unique<Body>(std::move(body));
  const auto enter = [](void* given) -> void* {
    (*std::unique_ptr<Body>(static_cast<Body*>(given)))();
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
  std::condition_variable ended;
  std::vector<std::string> notes;
  std::optional<Progress> progress;
  bool has_ended = false;
  Outcome result;
  std::exception_ptr failure;

  void run(const Work& work) {
    const auto note = [this](const std::string& message) {
      const std::lock_guard lock(mutex);
      notes.push_back(message);
    };
    const auto show = [this](const Progress& now) {
      const std::lock_guard lock(mutex);
      progress = now;
    };
    try {
      const StopScope scope(stop.get_token());
      result = work({note, show});
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    has_ended = true;
    ended.notify_all();
  }
};

Job::Job(Work work) : state_(std::make_shared<State>()) {
  start_thread([state = state_, work = std::move(work)] { state->run(work); });
}

bool Job::wait(double seconds) const {
  std::unique_lock lock(state_->mutex);
  return state_->ended.wait_for(lock, std::chrono::duration<double>(seconds),
                                [&] { return state_->has_ended; });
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

Outcome Job::take_result() {
  if (state_->failure) std::rethrow_exception(state_->failure);
  return std::move(state_->result);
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
