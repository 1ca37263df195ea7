#include "host/backends/cuda/driver.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "host/backends/cuda/driver_api.hpp"

namespace warpfrog {
namespace {

SharedLibrary load_driver() {
  try {
    return SharedLibrary({"libcuda.so.1"});
  } catch (const std::runtime_error& error) {
    throw NoGpu(fmt::format("the NVIDIA driver is not installed ({})", error.what()), /*is_absent=*/true);
  }
}

// Formats the UUID as nvidia-smi does. Each MIG instance of a card has its own.
std::string uuid_of(const DriverApi& api, int device) {
  std::array<unsigned char, 16> bytes{};
  api.check(api.cuDeviceGetUuid_v2(reinterpret_cast<CUuuid_st*>(bytes.data()), device),
            "identifying the GPU");
  std::string uuid = fmt::format("{:02x}", fmt::join(bytes, ""));
  for (const int place : {20, 16, 12, 8}) uuid.insert(place, 1, '-');
  return "GPU-" + uuid;
}

Card describe_card(const DriverApi& api, int device) {
  const auto attribute = [&](int which) { return api.attribute(device, which); };
  std::array<char, 256> name{};
  api.check(api.cuDeviceGetName(name.data(), name.size() - 1, device), "naming the GPU");
  Card card{.name = name.data()};
  card.architecture = 10 * attribute(DriverApi::capability_major) + attribute(DriverApi::capability_minor);
  card.multiprocessors = attribute(DriverApi::multiprocessor_count);
  card.clock_hz = 1e3 * attribute(DriverApi::clock_khz);
  const double single_lanes = card.architecture <= 80 ? 64 : 128;
  card.double_lanes = single_lanes / attribute(DriverApi::single_to_double_ratio);
  card.shared_bytes = attribute(DriverApi::max_shared_bytes_per_block);
  card.cache_bytes = attribute(DriverApi::l2_cache_bytes);
  // Memory transfers on both edges of its clock.
  card.memory_bytes_per_second =
      2e3 * attribute(DriverApi::memory_clock_khz) * attribute(DriverApi::memory_bus_bits) / 8;
  return card;
}

}  // namespace

DriverApi DriverApi::start() {
  const SharedLibrary library = load_driver();
  std::optional<DriverApi> api;
  try {
    api = {library};
  } catch (const std::runtime_error& error) {
    throw NoGpu(
        fmt::format("the NVIDIA driver is too old ({}). Update it to release 525 or later", error.what()));
  }
  const int result = api->cuInit(0);
  try {
    api->check(result, "starting the driver");
  } catch (const std::runtime_error& error) {
    throw NoGpu(error.what(), /*is_absent=*/result == no_device || result == stub_library);
  }
  return *api;
}

void DriverApi::check(int result, std::string_view action) const {
  if (result == 0) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  throw std::runtime_error(
      fmt::format("CUDA error {} while {}: {}", result, action, text ? text : "unknown cause"));
}

int DriverApi::device_at(int ordinal) const {
  int device = 0;
  check(cuDeviceGet(&device, ordinal), "finding a GPU");
  return device;
}

int DriverApi::attribute(int device, int which) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "describing the GPU");
  return value;
}

bool has_cuda_driver() {
  try {
    load_driver();
    return true;
  } catch (const NoGpu&) {
    return false;
  }
}

// The driver answers this without being started.
CudaVersion cuda_driver_version() {
  const decltype(DriverApi::cuDriverGetVersion) get_version = load_driver()["cuDriverGetVersion"];
  int number = 0;
  if (get_version(&number) != 0)
    throw NoGpu("the NVIDIA driver is only the toolkit's stub", /*is_absent=*/true);
  return CudaVersion::from_number(number);
}

std::vector<ListedCard> list_cuda_cards() {
  const DriverApi api = DriverApi::start();
  try {
    int count = 0;
    api.check(api.cuDeviceGetCount(&count), "counting the GPUs");
    std::vector<ListedCard> cards;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      const int device = api.device_at(ordinal);
      cards.push_back({describe_card(api, device), uuid_of(api, device)});
      api.check(api.cuDeviceTotalMem_v2(&cards.back().total_bytes, device), "measuring the GPU's memory");
    }
    return cards;
  } catch (const std::runtime_error& error) {
    throw NoGpu(error.what());
  }
}

}  // namespace warpfrog
