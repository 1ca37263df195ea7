#include "diagnostics/systems/arena.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <vector>

#include "diagnostics/device_usage.hpp"

namespace warpfrog::diagnostics {

struct Arena::Blocks {
  struct Entry {
    Block memory;
    std::size_t bytes = 0;
    std::size_t used = 0;
  };

  std::vector<Entry> entries;
};

struct Arena::Store {
  std::mutex mutex;
  std::map<int, Blocks> cards;
};

namespace {

constexpr std::size_t alignment = 256;  // as cudaMalloc's
constexpr std::size_t smallest_block = std::size_t{16} << 20;
// A run summarises ever more draws. To keep allocations few, the arena grows fourfold up to about what a full
// batch needs, and then by half.
constexpr std::size_t growth = 4;
constexpr std::size_t growth_limit = std::size_t{640} << 20;

std::atomic<std::size_t> copied_bytes = 0;
std::atomic<std::size_t> allocations = 0;
thread_local Arena* current = nullptr;

std::shared_ptr<Arena::Store> shared_store() {
  static std::mutex mutex;
  static std::weak_ptr<Arena::Store> kept;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Arena::Store> store = kept.lock();
  if (!store) kept = store = std::make_shared<Arena::Store>();
  return store;
}

}  // namespace

Arena::Arena(int card, Allocate allocate, std::size_t expected_bytes)
    : store_(shared_store()), turn_(store_->mutex), blocks_(store_->cards[card]), allocate_(allocate) {
  const std::size_t held = blocks_.entries.empty() ? 0 : blocks_.entries.front().bytes;
  if (held < expected_bytes) {
    blocks_.entries.clear();
    add_block(std::max({expected_bytes, std::min(growth * held, growth_limit), held + held / 2}));
  }
  for (Blocks::Entry& entry : blocks_.entries) entry.used = 0;
  current = this;
}

Arena::~Arena() { current = nullptr; }

void Arena::add_block(std::size_t bytes) {
  bytes = std::max(bytes, smallest_block);
  blocks_.entries.push_back({allocate_(bytes), bytes});
  ++allocations;
}

void* Arena::take(std::size_t bytes) {
  bytes = (bytes + alignment - 1) / alignment * alignment;
  std::vector<Blocks::Entry>& entries = current->blocks_.entries;
  auto entry =
      std::ranges::find_if(entries, [&](const Blocks::Entry& x) { return x.used + bytes <= x.bytes; });
  if (entry == entries.end()) {
    current->add_block(bytes);
    entry = entries.end() - 1;
  }
  void* const memory = static_cast<std::byte*>(entry->memory.get()) + entry->used;
  entry->used += bytes;
  return memory;
}

void count_copy(std::size_t bytes) { copied_bytes += bytes; }

}  // namespace warpfrog::diagnostics

namespace warpfrog {

SummaryTraffic summary_traffic() { return {diagnostics::copied_bytes, diagnostics::allocations}; }

std::shared_ptr<void> keep_summary_scratch() { return diagnostics::shared_store(); }

}  // namespace warpfrog
