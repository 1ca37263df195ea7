#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace warpfrog {

// A Series has an entry for each row, or a single entry for all rows. Copies and parts share its storage.
template <class Entry>
class Series {
 public:
  Series() = default;
  explicit Series(std::vector<Entry> entries)
      : storage_(std::make_shared<const std::vector<Entry>>(std::move(entries))), entries_(*storage_) {}

  Series part(std::size_t first, std::size_t count) const {
    Series result = *this;
    result.entries_ = entries_.subspan(first, count);
    return result;
  }

  // Returns the series with a single entry if all its entries have the same bits.
  Series compacted() const {
    return empty() || !same_bits(entries_.subspan(1), entries_.first(entries_.size() - 1)) ? *this
                                                                                           : part(0, 1);
  }

  bool empty() const { return entries_.empty(); }
  bool is_uniform() const { return entries_.size() == 1; }
  std::span<const Entry> entries() const { return entries_; }
  Entry operator[](std::size_t row) const { return entries_[is_uniform() ? 0 : row]; }
  bool operator==(const Series& other) const { return same_bits(entries_, other.entries_); }

 private:
  static bool same_bits(std::span<const Entry> a, std::span<const Entry> b) {
    const auto x = std::as_bytes(a), y = std::as_bytes(b);
    return std::equal(x.begin(), x.end(), y.begin(), y.end());
  }

  std::shared_ptr<const std::vector<Entry>> storage_;
  std::span<const Entry> entries_;
};

}  // namespace warpfrog
