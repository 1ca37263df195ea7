// Limits on what a program may ask of the tracer and the interpreter. docs/limits.md lists them.
#pragma once

#include <cstddef>

#include "host/support/error.hpp"

namespace warpfrog {

// Thrown by `fatal_error` or at a limit. It ends the whole run, not just one draw or one side of a branch.
class FatalError : public UserError {
 public:
  using UserError::UserError;
};

struct Limits {
  int elements = 1 << 29;            // in one value
  std::size_t operations = 1 << 27;  // in one graph; it also limits the elements of all outputs
  std::size_t kernel_bytes = 2 << 20;
  std::size_t call_depth = 1000;
  long while_rounds = 20'000'000;
  // These limit the interpreter's steps: one for each operation, and more for calls and large containers.
  double blind_steps = 5e8;  // in code with no known end; a few seconds' work
  double loop_steps = 1e13;  // in nested `for` loops; about a day's work
};

// Tests and fuzzers may lower the limits, while no other thread runs a model.
inline Limits& limits() {
  static constinit Limits current;
  return current;
}

// Call this before allocating. It throws FatalError if the allocation might get the process killed. It is
// cheap, since it asks the system again only when a thread has claimed a good part of what was left.
void claim_memory(double bytes);

// Throws FatalError unless a graph of so many operations is within the limit, and can be planned in memory.
void require_room_for_operations(std::size_t operations);

// Throws FatalError unless there is room for this many elements of parameters, transformed parameters and
// generated quantities.
void require_room_for_outputs(std::size_t elements);

// Throws FatalError if a kernel's source is too long, since compile time grows faster than the source.
void require_short_kernel(std::size_t bytes);

// The bytes of the calling thread's stack that are still free.
std::size_t stack_left();

}  // namespace warpfrog
