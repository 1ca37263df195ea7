#include "models/graph/limits.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <cstdint>

#include "host/support/available_memory.hpp"

namespace warpfrog {
namespace {

constexpr double first_credit = 8 << 20;

// The memory that planning takes for one operation at its peak, beyond the graph itself.
constexpr double bytes_per_operation = 80;
// The memory for one output: its nodes, its name and its slot in every lane.
constexpr double bytes_per_output = 500;

std::uintptr_t lowest_stack_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

}  // namespace

void claim_memory(double bytes) {
  thread_local double credit = first_credit;
  credit -= bytes;
  if (credit >= 0) return;
  const AvailableMemory memory = available_memory();
  // A thread takes only a small share as credit, since other threads use the same memory.
  credit = memory.bytes / 64;
  if (bytes + first_credit <= memory.bytes) return;
  throw FatalError(fmt::format(
      "there is not enough memory: this needs {} more than the {} in use, and {} leaves {}",
      bytes_text(bytes + first_credit), bytes_text(memory.resident), memory.bound, bytes_text(memory.bytes)));
}

void require_room_for_operations(std::size_t operations) {
  if (operations > limits().operations)
    throw FatalError(
        fmt::format("the model is too large: it has more than {} operations", limits().operations));
  const double needed = bytes_per_operation * static_cast<double>(operations);
  if (needed < first_credit) return;
  const AvailableMemory memory = available_memory();
  if (needed <= memory.bytes) return;
  throw FatalError(
      fmt::format("the model is too large for the memory: its {} operations so far need {} more, and {} "
                  "leaves {}. Vectorised statements take far less than loops",
                  operations, bytes_text(needed), memory.bound, bytes_text(memory.bytes)));
}

void require_room_for_outputs(std::size_t elements) {
  if (elements > limits().operations) {
    throw FatalError(fmt::format("the model is too large: its outputs have {} elements, and the limit is {}",
                                 elements, limits().operations));
  }
  claim_memory(bytes_per_output * static_cast<double>(elements));
}

void require_short_kernel(std::size_t bytes) {
  if (bytes <= limits().kernel_bytes) return;
  throw FatalError(fmt::format(
      "the model is too large to compile: its kernel has {} of source, and the limit is {}. A loop or a "
      "vectorised statement is compiled once, however many rows it has",
      bytes_text(static_cast<double>(bytes)), bytes_text(static_cast<double>(limits().kernel_bytes))));
}

std::size_t stack_left() {
  thread_local const std::uintptr_t lowest = lowest_stack_address();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - lowest;
}

}  // namespace warpfrog
