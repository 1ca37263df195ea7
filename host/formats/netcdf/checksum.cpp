#include "host/formats/netcdf/checksum.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <tbb/parallel_for.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>
#include <tuple>
#include <vector>

#include "host/formats/netcdf/read_at.hpp"
#include "host/formats/netcdf/string_heaps.hpp"
#include "host/support/descriptor.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

// The checksum is the XXH3 of the XXH3s of blocks of this size, so the size is part of the format. A block
// stays in the processor's cache between being read and being hashed.
constexpr std::uint64_t block_bytes = 64 << 10;
// Up to this size a file is hashed in about a millisecond, which is too short to share among threads.
constexpr std::uint64_t task_bytes = 64 * block_bytes;

struct Trailer {
  std::array<char, 8> mark = {'W', 'F', 'C', 'H', 'E', 'C', 'K', '1'};
  std::array<unsigned char, 8> checksum = {};  // big-endian

  bool operator==(const Trailer&) const = default;
};

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

std::array<unsigned char, 8> hash_of(const void* data, std::size_t bytes) {
  XXH64_canonical_t canonical;
  XXH64_canonicalFromHash(&canonical, XXH3_64bits(data, bytes));
  return std::to_array(canonical.digest);
}

Trailer trailer_for(int descriptor, std::uint64_t bytes) {
  std::vector<std::array<unsigned char, 8>> hashes((bytes + block_bytes - 1) / block_bytes);
  const auto hash_from = [&](std::uint64_t first) {
    const auto block = std::make_unique_for_overwrite<std::array<char, block_bytes>>();
    for (std::uint64_t at = first; at < std::min(first + task_bytes, bytes); at += block_bytes) {
      hashes[at / block_bytes] =
          hash_of(block->data(), read_at(descriptor, at, block->data(), std::min(block_bytes, bytes - at)));
    }
  };
  if (bytes <= task_bytes) {
    hash_from(0);
  } else {
    tbb::parallel_for(std::uint64_t{0}, bytes, task_bytes, hash_from);
  }
  return {.checksum = hash_of(hashes.data(), hashes.size() * sizeof(hashes[0]))};
}

struct stat status_of(int descriptor) {
  struct stat status {};
  require_success(fstat(descriptor, &status) == 0);
  return status;
}

// One command opens a fit many times, and a large one is checked only the first time. Small files are left
// out, since they can be changed twice within one tick of the file system's clock.
class IntactFiles {
 public:
  bool contains(const struct stat& file) {
    const std::scoped_lock lock(mutex_);
    return versions_.contains(version_of(file));
  }

  void add(const struct stat& file) {
    const std::scoped_lock lock(mutex_);
    if (static_cast<std::uint64_t>(file.st_size) > task_bytes) versions_.insert(version_of(file));
  }

 private:
  using Version = std::tuple<dev_t, ino_t, off_t, time_t, long>;

  static Version version_of(const struct stat& file) {
    return {file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
  }

  std::mutex mutex_;
  std::set<Version> versions_;
};

IntactFiles& intact_files() {
  static IntactFiles files;
  return files;
}

}  // namespace

void append_checksum(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  require_success(file.number() >= 0);
  const Trailer trailer = trailer_for(file.number(), status_of(file.number()).st_size);
  errno = ENOSPC;  // which is what a short write means, although it sets no error
  require_success(write(file.number(), &trailer, sizeof trailer) == sizeof trailer);
  intact_files().add(status_of(file.number()));
}

void require_undamaged(int descriptor, std::uint64_t data_bytes) {
  const struct stat file = status_of(descriptor);
  if (intact_files().contains(file)) return;
  Trailer stored;
  // The length alone shows a trailer whose mark was lost. Any other length without the mark is padding.
  const bool has_checksum = read_at(descriptor, data_bytes, &stored, sizeof stored) == sizeof stored &&
                            (stored.mark == Trailer().mark ||
                             data_bytes + sizeof stored == static_cast<std::uint64_t>(file.st_size));
  if (has_checksum ? stored != trailer_for(descriptor, data_bytes)
                   : !has_sound_heaps(descriptor, data_bytes)) {
    throw UserError(fmt::format("the file is damaged: {}. Restore it from a copy, or make it again",
                                has_checksum
                                    ? "its contents do not match the checksum that was written with them"
                                    : "its strings cannot be read"));
  }
  intact_files().add(file);
}

}  // namespace warpfrog
