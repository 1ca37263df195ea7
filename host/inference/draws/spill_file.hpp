// Draws that outgrow memory, in a file that has no name and so cannot outlive the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {

// How a run holds each of its large arrays. Sizes count doubles.
struct DrawStorage {
  std::size_t most_held = SIZE_MAX;  // a larger array goes to a file
  std::size_t block = DrawTable::default_block;
  std::string folder = "/var/tmp";
};

// The file is a sequence of stretches of draws, each stored as [column][chain][draw]. So a range of columns
// is one long read from each stretch, and a range of draws reads few stretches. Failures throw
// std::runtime_error.
class SpillFile final : public DrawSource {
 public:
  SpillFile(const std::string& folder, std::size_t width, std::size_t chains);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() override;

  std::size_t draws() const { return stretches_.empty() ? 0 : stretches_.back().draws.end(); }

  // `values` is [column][chain][draw].
  void append(const double* values, std::size_t draws);
  void truncate(std::size_t draws);

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override;

 private:
  struct Stretch {
    IndexRange draws;
    std::size_t written;  // how many draws were written; `truncate` may have dropped some since
    std::size_t offset;   // in numbers
  };

  void read_stretch(const Stretch& stretch, const DrawBox& box, double* out, const DrawStrides& strides,
                    std::vector<double>& buffer) const;
  template <class Transfer, class Byte>
  void transfer(Transfer call, Byte* bytes, std::size_t first, std::size_t count) const;
  [[noreturn]] void fail(int error) const;

  std::string folder_;
  std::size_t width_;
  std::size_t chains_;
  int descriptor_;
  std::vector<Stretch> stretches_;
  std::size_t size_ = 0;
};

}  // namespace warpfrog
