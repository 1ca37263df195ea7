#include "host/inference/draws/spill_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace warpfrog {
namespace {

constexpr std::size_t buffer_size = 1 << 16;

// Reading this many unwanted numbers costs as much as another system call.
constexpr std::size_t cheap_gap = 512;

}  // namespace

SpillFile::SpillFile(const std::string& folder, std::size_t width, std::size_t chains)
    : folder_(folder), width_(width), chains_(chains) {
  // The file is named and then unlinked, because NFS has no O_TMPFILE.
  std::string name = folder + "/.warpfrog-draws-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  unlink(name.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::fail(int error) const {
  throw std::runtime_error(fmt::format("cannot keep the draws that outgrow memory in {}: {}", folder_,
                                       std::generic_category().message(error)));
}

template <class Transfer, class Byte>
void SpillFile::transfer(Transfer call, Byte* bytes, std::size_t first, std::size_t count) const {
  for (std::size_t done = 0, size = count * sizeof(double); done < size;) {
    const ssize_t moved =
        call(descriptor_, bytes + done, size - done, static_cast<off_t>(first * sizeof(double) + done));
    if (moved == 0 || (moved < 0 && errno != EINTR)) fail(moved == 0 ? EIO : errno);
    done += std::max<ssize_t>(moved, 0);
  }
}

void SpillFile::append(const double* values, std::size_t count) {
  const std::size_t numbers = count * width_ * chains_;
  transfer(pwrite, reinterpret_cast<const char*>(values), size_, numbers);
  stretches_.push_back({{draws(), count}, count, size_});
  size_ += numbers;
}

void SpillFile::truncate(std::size_t count) {
  std::erase_if(stretches_, [&](const Stretch& stretch) { return stretch.draws.first >= count; });
  if (!stretches_.empty()) stretches_.back().draws = overlap(stretches_.back().draws, {0, count});
}

void SpillFile::read(const DrawBox& box, double* out, const DrawStrides& strides) const {
  std::vector<double> buffer;
  for (const Stretch& stretch : stretches_) {
    const IndexRange draws = overlap(box.draws, stretch.draws);
    if (draws.count == 0) continue;
    read_stretch(stretch, {box.columns, box.chains, {draws.first - stretch.draws.first, draws.count}},
                 out + (draws.first - box.draws.first) * strides.draw, strides, buffer);
  }
}

void SpillFile::read_stretch(const Stretch& stretch, const DrawBox& box, double* out,
                             const DrawStrides& strides, std::vector<double>& buffer) const {
  const DrawStrides stored{chains_ * stretch.written, stretch.written, 1};
  const std::size_t span = stored.at(0, box.chains.count - 1, box.draws.count);
  const std::size_t step =
      stored.column - span > cheap_gap ? 1 : std::max<std::size_t>(buffer_size / stored.column, 8);
  for (std::size_t first = box.columns.first; first < box.columns.end(); first += step) {
    const IndexRange columns = overlap({first, step}, box.columns);
    buffer.resize((columns.count - 1) * stored.column + span);
    transfer(pread, reinterpret_cast<char*>(buffer.data()),
             stretch.offset + stored.at(first, box.chains.first, box.draws.first), buffer.size());
    copy_box({columns, box.chains, box.draws}, buffer.data(), stored,
             out + (first - box.columns.first) * strides.column, strides);
  }
}

}  // namespace warpfrog
