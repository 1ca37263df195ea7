// Runs work on its own thread, which never calls Python. Python waits for it in short spells, and so stays
// free to show progress and to handle Ctrl-C.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/services/request.hpp"

namespace warpfrog::python {

class Job {
 public:
  // The work must own all that it uses, since it may outlive this.
  using Work = std::function<Outcome(const Listener&)>;
  explicit Job(Work work);

  // Waits for up to `seconds`, and returns whether the work has ended.
  bool wait(double seconds) const;
  void stop();

  // Gives the notes that have come since the last call.
  std::vector<std::string> take_notes();
  // The line of progress, or nothing if the work has reported none.
  std::string progress() const;
  // Whether the chains have begun, so that a stop would have draws to save.
  bool has_chains() const;

  // To be called once the work has ended. Throws whatever the work threw.
  const Outcome& result() const { return outcome_.get(); }

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::shared_future<Outcome> outcome_;
};

// Hold this lock around any use of HDF5. It locks nothing if HDF5 is built thread-safe, as Debian's is.
std::unique_lock<std::mutex> turn_at_hdf5();

}  // namespace warpfrog::python
