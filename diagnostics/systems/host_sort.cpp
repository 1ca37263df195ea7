#include "diagnostics/systems/host_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace warpfrog::diagnostics {
namespace {

constexpr int max_digit_bits = 11;
constexpr int spare_bits = 7;  // so that about one key in a hundred shares its guess

// A non-decreasing map onto [0, 2^bits) that spreads the keys about evenly, whatever their tails.
class QuantileGuess {
 public:
  QuantileGuess(std::span<const double> keys, int bits) : half_range_(std::ldexp(0.5, bits) - 0.5) {
    std::array<double, 31> sample;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = std::clamp(keys[i * keys.size() / sample.size()], -1e300, 1e300);
    }
    std::sort(sample.begin(), sample.end());
    centre_ = sample[15];
    spread_ = sample[25] > sample[5] ? sample[25] - sample[5] : 1;
  }

  int operator()(double key) const {
    const double distance = key - centre_;
    const double side = std::copysign(1 - spread_ / (std::abs(distance) + spread_), distance);
    return static_cast<int>(half_range_ * (1 + side));
  }

 private:
  double half_range_;
  double centre_;
  double spread_;
};

u32 position_of(u64 item) { return static_cast<u32>(item); }
u32 guess_of(u64 item) { return static_cast<u32>(item >> 32); }

// Sorts integer labels with one pass for each value. Returns false early if the keys are not such labels.
bool sort_few_values(std::span<const double> keys, double* sorted, u32* order) {
  constexpr int most_values = 8;
  const auto is_whole = [](double key) { return std::abs(key) < 1e9 && key == static_cast<int>(key); };
  if (keys.empty() || !is_whole(keys.front())) return false;
  double low = keys.front(), high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (std::size_t i = 0; i < keys.size(); ++i) {  // NOLINT(modernize-loop-convert)
    low = keys[i] < low ? keys[i] : low;
    high = keys[i] > high ? keys[i] : high;
  }
  if (!is_whole(low) || !(high - low < most_values)) return false;
  std::size_t count = 0;
  for (int value = static_cast<int>(low); value <= high; ++value) {
    const std::size_t first = count;
    for (u32 i = 0; i < keys.size() && count < keys.size(); ++i) {
      order[count] = i;
      count += keys[i] == value;
    }
    std::fill(sorted + first, sorted + count, value);
  }
  return count == keys.size();
}

}  // namespace

void DrawSorter::sort(std::span<const double> keys, double* sorted, u32* order) {
  const std::size_t size = keys.size();
  if (sort_few_values(keys, sorted, order)) return;
  const int bits = std::min(static_cast<int>(std::bit_width(size)) + spare_bits, 30);
  const QuantileGuess guess(keys, bits);
  items_.resize(size);
  spare_.resize(size);
  u64* const items = items_.data();
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) items[i] = u64{static_cast<u32>(guess(keys[i]))} << 32 | i;
  sort_by_guess(bits);

  const auto by_key = [keys](u64 a, u64 b) { return keys[position_of(a)] < keys[position_of(b)]; };
  for (auto item = items_.begin(); item != items_.end();) {
    auto last = item + 1;
    while (last != items_.end() && guess_of(*last) == guess_of(*item)) ++last;
    if (last - item > 1 && !std::is_sorted(item, last, by_key)) std::sort(item, last, by_key);
    for (; item != last; ++item) {
      *order++ = position_of(*item);
      *sorted++ = keys[position_of(*item)];
    }
  }
}

void DrawSorter::sort_least(std::span<const double> keys, std::size_t count, double* sorted, u32* order) {
  const std::size_t size = keys.size();
  std::array<double, 256> sample;
  const double expected = static_cast<double>(count * sample.size()) / static_cast<double>(size);
  const auto rank = static_cast<std::size_t>(expected + 2.5 * std::sqrt(expected) + 1);
  if (size < 2 * sample.size() || 2 * rank > sample.size()) return sort(keys, sorted, order);
  // An odd step visits every chain, and does not keep to one cache set.
  const std::size_t step = (size / sample.size() - 1) | 1;
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = keys[i * step];
  std::nth_element(sample.begin(), sample.begin() + rank, sample.end());
  const double bound = sample[rank];

  positions_.resize(size);
  u32* const positions = positions_.data();
  std::size_t found = 0;
  for (std::size_t i = 0; i < size; ++i) {
    positions[found] = static_cast<u32>(i);
    found += keys[i] <= bound;
  }
  if (found < count) return sort(keys, sorted, order);
  candidates_.resize(found);
  for (std::size_t i = 0; i < found; ++i) candidates_[i] = keys[positions[i]];
  sort(candidates_, sorted, order);
  for (std::size_t i = 0; i < count; ++i) order[i] = positions[order[i]];
}

void DrawSorter::sort_by_guess(int bits) {
  const int passes = (bits + max_digit_bits - 1) / max_digit_bits;
  const int digit_bits = (bits + passes - 1) / passes;
  const u32 digits = 1U << digit_bits;
  std::array<u32, 1U << max_digit_bits> next;
  for (int shift = 32; shift < 32 + bits; shift += digit_bits) {
    const auto digit_of = [=](u64 item) { return (item >> shift) & (digits - 1); };
    std::fill_n(next.begin(), digits, 0);
    for (const u64 item : items_) ++next[digit_of(item)];
    std::exclusive_scan(next.begin(), next.begin() + digits, next.begin(), 0U);
    for (const u64 item : items_) spare_[next[digit_of(item)]++] = item;
    items_.swap(spare_);
  }
}

void sort_valley(std::span<const double> keys, double* sorted, u32* order) {
  std::size_t left = 0;
  std::size_t right = keys.size() - 1;
  for (std::size_t i = keys.size(); i-- > 0;) {
    // Runs of equal keys, as labels have, are copied without waiting for a choice between the two ends.
    for (; i > 0 && keys[right - 1] == keys[right] && keys[right] >= keys[left]; --i, --right) {
      sorted[i] = keys[right];
      order[i] = static_cast<u32>(right);
    }
    for (; i > 0 && keys[left + 1] == keys[left] && keys[left] >= keys[right]; --i, ++left) {
      sorted[i] = keys[left];
      order[i] = static_cast<u32>(left);
    }
    // Arithmetic in place of a branch, which would be mispredicted half of the time.
    const std::size_t from_left = keys[left] > keys[right];
    const std::size_t taken = right + from_left * (left - right);
    sorted[i] = keys[taken];
    order[i] = static_cast<u32>(taken);
    left += from_left;
    right -= 1 - from_left;
  }
}

}  // namespace warpfrog::diagnostics
