// All that it takes to make a back end, so that every GPU and every rank makes the same one.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "host/backends/backend.hpp"
#include "host/backends/cost.hpp"
#include "host/backends/gpus.hpp"
#include "host/backends/shards/shard.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

struct BackendRecipe {
  Kernel kernel;
  SamplerKind sampler;
  DeviceChoice device;   // never `automatic`
  std::string hardware;  // from `describe_hardware`
  GpuPlan plan;
  int most_threads = 0;  // the limit for each rank, or 0 for none

  int threads_of(int share) const { return most_threads > 0 ? std::min(share, most_threads) : share; }

  // Returns how many chains run together at the cost of one.
  int granule() const;

  Message packed() const;
  static BackendRecipe unpack(const Message& packed);
};

// Describes whatever decides how a kernel rounds on the GPU, or on the CPU if `gpu` is null.
std::string describe_hardware(const Gpu* gpu);

// `sharers` back ends divide the GPU's memory. Throws if the hardware is not the recipe's.
std::unique_ptr<Backend> make_backend(BackendRecipe recipe, std::shared_ptr<Gpu> gpu, int sharers = 1);

}  // namespace warpfrog
