#include "host/backends/cuda/pinned_download.hpp"

#include <algorithm>
#include <cstring>

namespace warpfrog {
namespace {

// A copy of this size takes a hundred times as long as starting it does.
constexpr std::size_t buffer_bytes = std::size_t{8} << 20;

constexpr const char* action = "copying from the GPU";

}  // namespace

PinnedDownload::PinnedDownload(const DriverApi& driver)
    : driver_(driver), buffers_(nullptr, driver.cuMemFreeHost), stream_(nullptr, driver.cuStreamDestroy_v2) {
  void* buffers = nullptr;
  driver_.check(driver_.cuMemAllocHost_v2(&buffers, 2 * buffer_bytes), "allocating pinned memory");
  buffers_.reset(buffers);
  CUstream_st* stream = nullptr;
  driver_.check(driver_.cuStreamCreate(&stream, DriverApi::stream_non_blocking), "making a stream");
  stream_.reset(stream);
}

void PinnedDownload::copy(void* to, DriverApi::Address from, std::size_t bytes) {
  const auto buffer = [&](std::size_t first) {
    return static_cast<std::byte*>(buffers_.get()) + first % (2 * buffer_bytes);
  };
  const auto length = [&](std::size_t first) { return std::min(buffer_bytes, bytes - first); };
  const auto start = [&](std::size_t first) {
    driver_.check(driver_.cuMemcpyDtoHAsync_v2(buffer(first), from + first, length(first), stream_.get()),
                  action);
  };
  start(0);
  for (std::size_t first = 0; first < bytes; first += buffer_bytes) {
    driver_.check(driver_.cuStreamSynchronize(stream_.get()), action);
    if (first + buffer_bytes < bytes) start(first + buffer_bytes);
    std::memcpy(static_cast<std::byte*>(to) + first, buffer(first), length(first));
  }
}

}  // namespace warpfrog
