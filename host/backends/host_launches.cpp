#include "host/backends/host_launches.hpp"

#include <type_traits>

#include "host/backends/launch_arrays.hpp"

namespace warpfrog {
namespace {

std::size_t bytes_of(const Launch& launch, Share share) {
  std::size_t bytes = 0;
  for_each_array(
      launch, share, [&]<class T>(T*, const LaunchArray& shape) { bytes += shape.size() * sizeof(T); },
      launch);
  return bytes;
}

void advance_share(Backend& backend, const Launch& whole, Share share, DeviceArray<std::byte>& block) {
  const Launch on_host = part_of(whole, share);
  Launch on_device = on_host;
  share_block(block, [&](auto place) {
    for_each_array(
        whole, share, [&](auto& array, const LaunchArray& shape) { place(array, shape.size()); }, on_device);
  });
  const auto upload = [&](auto* placed, auto* array, const LaunchArray& shape) {
    if (shape.is_read) upload_to(block, placed, array, shape.size());
  };
  const auto download = [&]<class T>(T* placed, T* array, const LaunchArray& shape) {
    if constexpr (!std::is_const_v<T>) {
      for_each_run_of(shape, whole, [&](std::size_t from, std::size_t to, std::size_t count) {
        download_from(block, placed + from, array + to, count);
      });
    }
  };
  for_each_array(whole, share, upload, on_device, on_host);
  backend.advance(on_device);
  if (!whole.is_stopped()) for_each_array(whole, share, download, on_device, whole);
}

class HostLaunches final : public Backend {
 public:
  explicit HostLaunches(std::unique_ptr<Backend> backend)
      : backend_(std::move(backend)), block_(backend_->memory()) {}

  Densities evaluate(const double* points, std::size_t count) override {
    return backend_->evaluate(points, count);
  }
  double work() const override { return backend_->work(); }
  Device& device() const override { return backend_->device(); }
  void advance(const Launch& launch) override { advance_from_host(*backend_, launch, block_); }

 private:
  std::unique_ptr<Backend> backend_;
  DeviceArray<std::byte> block_;
};

}  // namespace

void advance_from_host(Backend& backend, const Launch& launch, DeviceArray<std::byte>& block) {
  if (!backend.memory().gpu()) return backend.advance(launch);
  const std::size_t chains = launch.chains;
  std::size_t fitting = chains;
  while (fitting > 1 && bytes_of(launch, {0, fitting}) > backend.room()) fitting = (fitting + 1) / 2;
  for (std::size_t first = 0; first < chains && !launch.is_stopped(); first += fitting)
    advance_share(backend, launch, {first, std::min(fitting, chains - first)}, block);
}

std::unique_ptr<Backend> with_host_launches(std::unique_ptr<Backend> backend) {
  if (!backend->memory().gpu()) return backend;
  return std::make_unique<HostLaunches>(std::move(backend));
}

}  // namespace warpfrog
