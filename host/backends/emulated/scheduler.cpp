#include "host/backends/emulated/scheduler.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "host/backends/emulated/memory.hpp"
#include "host/backends/emulated/stack_switch.hpp"

namespace warpfrog::emulated {
namespace {

namespace context = boost::context;
using gpu::Arrival;
using gpu::Meeting;
using gpu::warp_size;

// This is CUDA's limit on the stack of one thread.
constexpr size_t stack_bytes = size_t{512} << 10;

// Boost's archive finds the page size with static thread-local storage, and a shared library that holds that
// code fails to load once others have used the storage up, as ArviZ's do.
struct StackTraits : context::stack_traits {
  static size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
};

std::string place_of(const Arrival& arrival) {
  if (arrival.meeting == Meeting::exit) return "has returned";
  return fmt::format("waits at {}:{}", arrival.site.file, arrival.site.line);
}

}  // namespace

// A fiber is reused for one thread of every block, because making a stack costs more than most kernels.
struct Scheduler::Fiber : gpu::ThreadContext {
  explicit Fiber(int thread) {
    index = thread;
    meet = [](ThreadContext& context, const Arrival& at) { return static_cast<Fiber&>(context).wait(at); };
    // Stacks of one size would put every fiber's busiest lines in the same cache sets.
    const size_t stagger = size_t{448} * (thread % 64);
    context::basic_protected_fixedsize_stack<StackTraits> allocator(stack_bytes);
    const context::stack_context stack = allocator.allocate();
    stacks = {static_cast<char*>(stack.sp) - stack.size, stack.size};
    other_side = context::fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack),
                                allocator, [this, stagger](context::fiber&& scheduler) -> context::fiber {
                                  void* volatile padding = alloca(stagger);
                                  static_cast<void>(padding);
                                  serve(std::move(scheduler));
                                });
  }

  // Boost unwinds the fiber on its own stack.
  ~Fiber() {
    stacks.swap();
    other_side = {};
    stacks.swap();
  }

  [[noreturn]] void serve(context::fiber&& scheduler) {
    other_side = std::move(scheduler);
    while (true) {
      kernel({this}, arguments);
      wait(Arrival());
    }
  }

  double wait(const Arrival& at) {
    arrival = at;
    switch_sides();
    return reply;
  }

  void switch_sides() {
    stacks.swap();
    other_side = std::move(other_side).resume();
  }

  void (*kernel)(gpu::Thread, const void*) = nullptr;
  const void* arguments = nullptr;
  Arrival arrival;
  double reply = 0;
  StackSwitch stacks;
  context::fiber other_side;
};

Scheduler::Scheduler(unsigned order_seed) : random_(order_seed) {}

void Scheduler::run(const gpu::EmulatedKernel& kernel, const Grid& grid, const void* arguments) {
  // Fibers stay with the thread that made them, which is what sanitizers expect of a stack's frames.
  thread_local std::vector<std::unique_ptr<Fiber>> idle;
  // A failed launch leaves its fibers in mid-kernel, so they are put back only after a clean one.
  std::vector<std::unique_ptr<Fiber>> fibers = std::move(idle);
  while (std::ssize(fibers) < grid.threads) fibers.push_back(std::make_unique<Fiber>(fibers.size()));
  const Fibers threads = Fibers(fibers).first(grid.threads);

  GuardedMemory shared(grid.shared_bytes);
  for (const int block : shuffled(grid.blocks)) {
    shared.poison();
    for (const auto& thread : threads) {
      thread->kernel = kernel.run;
      thread->arguments = arguments;
      thread->block = block;
      thread->shared_memory = reinterpret_cast<double*>(shared.begin());
    }
    run_block(threads);
  }
  idle = std::move(fibers);
}

void Scheduler::run_block(Fibers block) {
  std::vector<int> warps = shuffled(block.size() / warp_size);
  do {
    for (const size_t warp : warps) run_warp(block.subspan(warp * warp_size, warp_size));
    for (const size_t warp : warps) require_same_place(*block[0], *block[warp * warp_size]);
    std::shuffle(warps.begin(), warps.end(), random_);
  } while (block[0]->arrival.meeting != Meeting::exit);
}

// Returns when the warp waits for the rest of its block, or has finished.
void Scheduler::run_warp(Fibers warp) {
  while (true) {
    // Any odd stride visits every lane once.
    const size_t start = random_() >> 8;
    const size_t stride = (random_() >> 8) | 1;
    for (size_t i = 0; i < warp_size; ++i) warp[(start + i * stride) % warp_size]->switch_sides();
    for (const auto& lane : warp) require_same_place(*warp[0], *lane);

    const Meeting meeting = warp[0]->arrival.meeting;
    if (meeting == Meeting::exit || meeting == Meeting::sync_block) return;
    const auto votes_yes = [](const auto& lane) { return lane->arrival.value != 0; };
    const double vote = meeting == Meeting::vote && std::any_of(warp.begin(), warp.end(), votes_yes) ? 1 : 0;
    for (int i = 0; i < warp_size; ++i) {
      const Arrival& own = warp[i]->arrival;
      warp[i]->reply = meeting == Meeting::shuffle ? own.value + warp[i ^ own.lanes]->arrival.value : vote;
    }
  }
}

std::vector<int> Scheduler::shuffled(size_t count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random_);
  return order;
}

void Scheduler::require_same_place(const Fiber& first, const Fiber& other) {
  const Arrival& a = first.arrival;
  const Arrival& b = other.arrival;
  if (a.meeting == b.meeting && a.site.line == b.site.line &&
      (a.site.file == b.site.file || std::strcmp(a.site.file, b.site.file) == 0)) {
    return;
  }
  throw std::runtime_error(fmt::format("divergent barrier in block {}: thread {} {}, but thread {} {}",
                                       first.block, first.index, place_of(a), other.index, place_of(b)));
}

}  // namespace warpfrog::emulated
