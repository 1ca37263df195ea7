// The driver's calls that allocate and copy. A copy fails unless it stays inside one allocation of the
// current card.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "bench/stand_in/driver/state.hpp"

namespace warpfrog::stand_in {
namespace {

constexpr int pinned = -2;  // in place of a card's number

struct Allocation {
  std::size_t bytes;
  int card;
};

std::mutex mutex;
std::map<const char*, Allocation> allocations;

std::optional<int> holder_of(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const char*>(address);
  const std::lock_guard lock(mutex);
  const auto after = allocations.upper_bound(first);
  if (after == allocations.begin()) return {};
  const auto& [start, allocation] = *std::prev(after);
  return first + bytes <= start + allocation.bytes ? std::optional(allocation.card) : std::nullopt;
}

std::size_t free_bytes() {
  const std::lock_guard lock(mutex);
  std::size_t bytes = card_bytes;
  for (const auto& entry : allocations) bytes -= entry.second.card == current_card ? entry.second.bytes : 0;
  return bytes;
}

int allocate(void** memory, std::size_t bytes, int card) {
  // Fresh memory holds NaNs, but only at its start: pages that nothing touches cost the machine nothing.
  constexpr std::size_t most_poisoned = std::size_t{32} << 20;
  if (current_card < 0) return invalid_context;
  if (bytes == 0) return invalid_value;
  if (card != pinned && bytes > free_bytes()) return out_of_memory;
  // The real driver brings pinned pages in at once, so the host meets no page faults in them.
  const int paging = card == pinned ? MAP_POPULATE : MAP_NORESERVE;
  *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | paging, -1, 0);
  if (*memory == MAP_FAILED) return out_of_memory;
  std::memset(*memory, 0xff, std::min(bytes, most_poisoned));
  const std::lock_guard lock(mutex);
  allocations[static_cast<char*>(*memory)] = {bytes, card};
  return success;
}

int release(void* memory) {
  const Call call(Call::other);
  const std::lock_guard lock(mutex);
  const auto entry = allocations.extract(static_cast<char*>(memory));
  return entry && munmap(memory, entry.mapped().bytes) == 0 ? success : invalid_value;
}

int copy_if(bool is_valid, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return success;
  if (!is_valid) return invalid_value;
  std::memcpy(to, from, bytes);
  return success;
}

}  // namespace

bool is_on_card(const void* address, std::size_t bytes) { return holder_of(address, bytes) == current_card; }

STAND_IN_EXPORT int stand_in_select(const void* memory) {
  return current_card = memory ? holder_of(memory, 1).value_or(-1) : 0;
}

STAND_IN_EXPORT int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = free_bytes();
  *total = card_bytes;
  return current_card >= 0 ? success : invalid_context;
}

STAND_IN_EXPORT int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  const Call call(Call::allocation, bytes);
  return allocate(memory, bytes, current_card);
}

STAND_IN_EXPORT int cuMemAllocHost_v2(void** memory, std::size_t bytes) {
  const Call call(Call::pinned_allocation, bytes);
  return allocate(memory, bytes, pinned);
}

STAND_IN_EXPORT int cuMemFree_v2(void* memory) { return release(memory); }
STAND_IN_EXPORT int cuMemFreeHost(void* memory) { return release(memory); }

STAND_IN_EXPORT int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) {
  const Call call(Call::upload, bytes);
  return copy_if(is_on_card(to, bytes), to, from, bytes);
}

STAND_IN_EXPORT int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) {
  const Call call(Call::download, bytes, holder_of(to, bytes) == pinned);
  return copy_if(is_on_card(from, bytes), to, from, bytes);
}

STAND_IN_EXPORT int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes, Stream*) {
  return cuMemcpyDtoH_v2(to, from, bytes);
}

STAND_IN_EXPORT int cuMemcpyDtoD_v2(void* to, const void* from, std::size_t bytes) {
  const Call call(Call::other);
  return copy_if(is_on_card(to, bytes) && is_on_card(from, bytes), to, from, bytes);
}

}  // namespace warpfrog::stand_in
