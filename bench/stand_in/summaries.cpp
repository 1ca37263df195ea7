// Takes the place of diagnostics/systems/device.cu, since the CUDA runtime cannot start on a stand-in driver.
// It shares all of device_system.hpp with the real one, and so makes the same allocations and copies.
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "bench/stand_in/stand_in.hpp"
#include "diagnostics/systems/device_system.hpp"

namespace warpfrog::diagnostics {
namespace {

void check(int result) {
  if (result != 0)
    throw std::runtime_error("the stand-in refused a summary's call: " + std::to_string(result));
}

// One stable pass of a radix sort, which moves the pairs to the spare buffers.
void sort_by_digit(SortedPairs& pairs, Index count, int first_bit, int bits) {
  const auto digit = [&](Index i) { return pairs.keys[i] >> first_bit & ((u64{1} << bits) - 1); };
  std::vector<Index> starts(Index{1} << bits);
  for (Index i = 0; i < count; ++i) ++starts[digit(i)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
  for (Index i = 0; i < count; ++i) {
    const Index place = starts[digit(i)]++;
    pairs.spare_keys[place] = pairs.keys[i];
    pairs.spare_values[place] = pairs.values[i];
  }
  pairs = {pairs.spare_keys, pairs.keys, pairs.spare_values, pairs.values};
}

struct StandInCard {
  static int select(const DrawsView& draws) {
    return stand_in_select(draws.memory == Memory::device ? draws.data : nullptr);
  }

  static Arena::Block allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cuMemAlloc_v2(&memory, bytes));
    return {memory, cuMemFree_v2};
  }

  static void upload(void* to, const void* from, std::size_t bytes) {
    check(cuMemcpyHtoD_v2(to, from, bytes));
  }
  static void download(void* to, const void* from, std::size_t bytes) {
    check(cuMemcpyDtoH_v2(to, from, bytes));
  }

  // It goes backwards, to show up work that counts on the order.
  template <class F>
  static void for_each(Extent extent, const F& f) {
    stand_in_launch([&] {
      for (Index segment = extent.segments; segment-- > 0;) {
        for (Index row = extent.rows; row-- > 0;) {
          for (Index column = extent.columns; column-- > 0;) f(segment, row, column);
        }
      }
    });
  }

  template <class T, class F, class Combine>
  static void reduce(Index segments, Index parts, Index length, const F& f, Combine combine, T identity,
                     T* out) {
    for_each({segments, 1, parts}, [&](Index segment, Index, Index part) {
      T total = identity;
      for (Index i = part * length / parts, end = (part + 1) * length / parts; i < end; ++i)
        total = combine(total, f(segment, i));
      out[segment * parts + part] = total;
    });
  }

  static void sort_pairs(SortedPairs& pairs, Index count, int bits, void* storage, std::size_t& bytes) {
    constexpr int digit_bits = 13;
    bytes = count / 4;  // about what CUB asks for
    if (!storage) return;
    stand_in_launch([&] {
      for (int bit = 0; bit < bits; bit += digit_bits)
        sort_by_digit(pairs, count, bit, std::min(digit_bits, bits - bit));
    });
  }
};

}  // namespace

void summarize_on_device(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                         std::span<Summary> summaries) {
  DeviceStatistics<StandInCard>::summarize(draws, options, batch_size, summaries);
}

void rough_ess_on_device(const DrawsView& draws, std::size_t batch_size, std::span<double> ess) {
  DeviceStatistics<StandInCard>::rough_ess(draws, batch_size, ess);
}

void loo_on_device(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations) {
  DeviceStatistics<StandInCard>::loo(draws, batch_size, observations);
}

}  // namespace warpfrog::diagnostics

bool warpfrog::can_summarize_on_device() { return true; }
