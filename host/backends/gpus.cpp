#include "host/backends/gpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "host/backends/cuda/driver.hpp"
#include "host/backends/emulated/device.hpp"
#include "host/backends/emulated/settings.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

// The names are in the order of DeviceKind.
constexpr std::array<std::string_view, 4> names = {"auto", "cpu", "cuda", "emulated"};

// Returns nothing unless `text` is a list of distinct numbers.
std::vector<int> parse_ordinals(std::string_view text) {
  std::vector<int> ordinals;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find(',', first), text.size());
    int ordinal = -1;
    const char* rest = std::from_chars(text.data() + first, text.data() + end, ordinal).ptr;
    if (rest != text.data() + end || ordinal < 0 || std::ranges::count(ordinals, ordinal) > 0) return {};
    ordinals.push_back(ordinal);
    first = text.find_first_not_of(' ', end + 1);
    if (end < text.size() && first == std::string_view::npos) return {};
  }
  return ordinals;
}

}  // namespace

DeviceChoice DeviceChoice::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto* name = std::ranges::find(names, text.substr(0, colon));
  if (name == names.end()) {
    throw UserError(fmt::format("unknown device '{}': use auto, cpu, cuda or emulated", text));
  }
  DeviceChoice choice{static_cast<DeviceKind>(name - names.begin())};
  if (colon == std::string_view::npos) return choice;
  choice.gpus = parse_ordinals(text.substr(colon + 1));
  if (choice.gpus.empty() || choice.kind < DeviceKind::cuda) {
    throw UserError(fmt::format("unknown device '{}': name each GPU once, as in cuda:1 or cuda:0,2", text));
  }
  return choice;
}

std::vector<int> DeviceChoice::candidates() const {
  const int count =
      kind == DeviceKind::cuda ? static_cast<int>(list_cuda_cards().size()) : emulated::count_devices();
  if (count == 0) throw NoGpu("there is none", /*is_absent=*/true);
  for (const int ordinal : gpus) {
    if (ordinal < count) continue;
    throw UserError(fmt::format("there is no device {}:{}: the last one here is {}:{}. Choose with {}",
                                name_of(kind), ordinal, name_of(kind), count - 1, option_name("device")));
  }
  if (!gpus.empty()) return gpus;
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<int> DeviceChoice::alike() const {
  std::vector<int> ordinals = candidates();
  if (!gpus.empty()) return ordinals;
  const std::string name = gpu_name(kind, 0);
  std::erase_if(ordinals, [&](int ordinal) { return gpu_name(kind, ordinal) != name; });
  return ordinals;
}

std::string name_of(DeviceKind kind) { return std::string(names.at(static_cast<std::size_t>(kind))); }

std::shared_ptr<Gpu> open_gpu(DeviceKind kind, int ordinal) {
  if (kind == DeviceKind::cuda) return open_cuda_device(ordinal);
  return open_emulated_device(1, emulated::fault_of(ordinal));
}

std::string gpu_name(DeviceKind kind, int ordinal) {
  return kind == DeviceKind::cuda ? list_cuda_cards().at(ordinal).card.name : name_of(kind);
}

}  // namespace warpfrog
