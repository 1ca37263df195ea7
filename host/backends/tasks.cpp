#include "host/backends/tasks.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>

#include "host/backends/cuda/source.hpp"
#include "kernels/cuda/thread.hpp"
#include "kernels/tasks/all.hpp"

namespace warpfrog {
namespace {

// Waking another core takes about as long as going through this many numbers.
constexpr std::size_t numbers_per_thread = 1 << 16;

// A multiprocessor holds at most this many blocks.
constexpr std::size_t blocks_per_multiprocessor = 32;

// Results start with this much room, so that few runs need more.
constexpr std::size_t least_results = 1 << 17;

#define WF_NAME_TASK(name, Task) \
  const char* kernel_of(const Task&) { return #name; }  // NOLINT(bugprone-macro-parentheses)
WF_FOR_EACH_TASK(WF_NAME_TASK)

}  // namespace

template <class Task>
void Tasks::run(const Task& task, std::size_t items, std::size_t numbers) {
  if (items == 0) return;
  if (Gpu* const gpu = device().gpu()) {
    if (!module_) module_ = gpu->compile(tasks_source());
    const int blocks =
        static_cast<int>(std::min(items, blocks_per_multiprocessor * gpu->card().multiprocessors));
    return module_->launch(kernel_of(task), {blocks, gpu::warp_size},
                           TaskArguments<Task>{task, static_cast<i64>(items), blocks});
  }
  const tbb::blocked_range<i64> all(0, static_cast<i64>(items), numbers_per_thread / (numbers + 1) + 1);
  const auto run_some = [&](const tbb::blocked_range<i64>& some) {
    for (i64 item = some.begin(); item < some.end(); ++item) task(Solo{}, item);
  };
  all.is_divisible() ? tbb::parallel_for(all, std::function(run_some)) : run_some(all);
}

#define WF_INSTANTIATE_TASK(name, Task) template void Tasks::run(const Task&, std::size_t, std::size_t);
WF_FOR_EACH_TASK(WF_INSTANTIATE_TASK)

std::vector<double> Tasks::results(std::size_t count, const std::function<void(double*)>& fill) {
  std::vector<double> numbers(count);
  if (!device().gpu()) {
    fill(numbers.data());
  } else {
    fill(results_.at_least(std::bit_ceil(std::max(count, least_results))));
    results_.download(numbers);
  }
  return numbers;
}

}  // namespace warpfrog
