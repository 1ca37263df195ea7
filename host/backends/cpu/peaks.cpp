#include "host/backends/cpu/peaks.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "host/backends/cpu/lane_kernel.hpp"

namespace warpfrog {
namespace {

// Independent sums: enough to fill two pipelines of five stages, and few enough for 16 registers.
constexpr long sums = 12;
constexpr int trials = 20;

// The benchmark is compiled like a model, so that it uses the same instructions.
constexpr std::string_view source = R"(
typedef double Pack __attribute__((vector_size(8 * WF_LANES)));
template <class Step>
static double accumulate(const double* numbers, long rows, long passes, Step step) {{
  const Pack* packs = reinterpret_cast<const Pack*>(numbers);
  Pack sums[{0}];
  for (int k = 0; k < {0}; ++k) sums[k] = packs[k];
  for (long pass = 0; pass < passes; ++pass) {{
    for (long row = 0; row < rows; ++row) {{
#pragma GCC unroll {0}
      for (int k = 0; k < {0}; ++k) sums[k] = step(sums[k], packs[row * {0} + k]);
    }}
  }}
  double total = 0;
  for (int k = 0; k < {0} * WF_LANES; ++k) total += sums[k / WF_LANES][k % WF_LANES];
  return total;
}}
extern "C" double multiply_add(const double* numbers, long rows, long passes) {{
  return accumulate(numbers, 1, rows * passes, [](Pack sum, Pack) {{ return sum * 0.9 + 0.3; }});
}}
extern "C" double read_through(const double* numbers, long rows, long passes) {{
  return accumulate(numbers, rows, passes, [](Pack sum, Pack number) {{ return sum + number; }});
}}
)";

// The best of many short trials, since other work can only slow one down.
double numbers_per_second(const char* name, std::size_t bytes) {
  const HostModule module = compile_for_lanes(fmt::format(source, sums));
  auto* const run = module.function<double(const double*, long, long)>(name);
  const long row = sums * native_lanes();
  const long rows = static_cast<long>(bytes / sizeof(double)) / row + 1;
  const long passes = 200'000 / rows + 1;
  std::vector<AlignedDoubles> buffers(tbb::this_task_arena::max_concurrency());
  const auto work = [&](std::size_t thread) { run(buffers[thread].at_least(rows * row), rows, passes); };
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    tbb::parallel_for(std::size_t{0}, buffers.size(), work);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(std::ssize(buffers) * passes * rows * row) / elapsed.count());
  }
  return best;
}

}  // namespace

double peak_multiply_adds() { return numbers_per_second("multiply_add", 0); }

double peak_read_bytes(std::size_t bytes) {
  return sizeof(double) * numbers_per_second("read_through", bytes);
}

}  // namespace warpfrog
