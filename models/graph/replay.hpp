// A compiled kernel says only that a point failed or printed. The interpreter replays it for the details.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace warpfrog {

// While a Replay lives, it collects the prints and failures of the interpreter on this thread.
class Replay {
 public:
  // At most `lines` printed lines are kept. Solvers give up after `solver_nodes` operations, since they are
  // hundreds of times slower here than in a kernel.
  explicit Replay(std::size_t lines, double solver_nodes = HUGE_VAL)
      : most_lines(lines), solver_nodes_left(solver_nodes), outer_(std::exchange(innermost_, this)) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() { innermost_ = outer_; }

  // Returns null if this thread has no Replay.
  static Replay* current() { return innermost_; }

  std::size_t most_lines;
  double solver_nodes_left;
  bool reached_print = false;
  std::vector<std::string> printed;
  // Why the generated quantities failed, with the place. Empty if they did not.
  std::string failure;

 private:
  static inline thread_local Replay* innermost_ = nullptr;

  Replay* outer_;
};

}  // namespace warpfrog
