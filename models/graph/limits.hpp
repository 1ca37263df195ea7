// What a program may ask of the tracer and the interpreter. docs/limits.md states these.
#pragma once

#include <cstddef>

#include "host/support/error.hpp"

namespace warpfrog {

// `fatal_error`, or a limit. It ends the run, not one draw or one side of a branch.
class FatalError : public UserError {
 public:
  using UserError::UserError;
};

struct Limits {
  int elements = 1 << 29;            // of one value
  std::size_t operations = 1 << 27;  // of one graph; also the elements of all outputs
  std::size_t kernel_bytes = 2 << 20;
  std::size_t call_depth = 1000;
  long while_rounds = 20'000'000;
  // The interpreter's steps: one for each operation, and more for calls and large containers.
  double blind_steps = 5e8;  // with no end in sight, which is a few seconds' work
  double loop_steps = 1e13;  // of nested `for` loops, which is about a day's work
};

// Tests and fuzzers lower them, while no other thread runs a model.
inline Limits& limits() {
  static constinit Limits current;
  return current;
}

// Before an allocation. Throws FatalError where it might have the process killed. It is cheap: the system is
// asked again only once a thread's claims add up to a good part of what was left.
void claim_memory(double bytes);

// Throws FatalError unless a graph of so many operations is within the limit, and can be planned in memory.
void require_room_for_operations(std::size_t operations);

// The same for a model whose parameters, transformed parameters and generated quantities have so many
// elements.
void require_room_for_outputs(std::size_t elements);

// And for the source of a kernel, since compilers slow down faster than it grows.
void require_short_kernel(std::size_t bytes);

// The bytes of the calling thread's stack that are still free.
std::size_t stack_left();

}  // namespace warpfrog
