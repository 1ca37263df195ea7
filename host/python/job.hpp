// Work on a thread of its own, which never calls Python. Python waits for it in short spells, and so stays
// free to show progress and to take Ctrl-C.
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

  // Whether the work has ended.
  bool wait(double seconds) const;
  void stop();

  // Gives the notes that have come since the last call.
  std::vector<std::string> take_notes();
  // The line of progress, or nothing if the work has reported none.
  std::string progress() const;
  // Whether chains have begun, which a stop would save.
  bool has_chains() const;

  // To be called once the work has ended. Throws whatever the work threw.
  const Outcome& result() const { return outcome_.get(); }

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::shared_future<Outcome> outcome_;
};

// To be held around any use of HDF5. It locks nothing where HDF5 was built to be thread-safe, as Debian's is.
std::unique_lock<std::mutex> turn_at_hdf5();

}  // namespace warpfrog::python
