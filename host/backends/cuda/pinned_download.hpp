// Large copies from a GPU, on a stream of their own so that kernels go on meanwhile.
#pragma once

#include <cstddef>
#include <memory>

#include "host/backends/cuda/driver_api.hpp"

namespace warpfrog {

// A card writes at the bus's full speed only to pinned memory, which is slow to allocate. So it fills one of
// two small pinned buffers while the host empties the other. The device's context must be current in every
// call, including the destructor.
class PinnedDownload {
 public:
  explicit PinnedDownload(const DriverApi& driver);

  void copy(void* to, DriverApi::Address from, std::size_t bytes);

 private:
  const DriverApi& driver_;
  std::unique_ptr<void, int (*)(void*)> buffers_;
  std::unique_ptr<CUstream_st, int (*)(CUstream_st*)> stream_;
};

}  // namespace warpfrog
