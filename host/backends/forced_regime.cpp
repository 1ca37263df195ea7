#include "host/backends/forced_regime.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "host/backends/cost.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

thread_local std::optional<ForcedRegime> scoped;

std::optional<int> forced_team_size() {
  const char* text = std::getenv("WARPFROG_TEAM_SIZE");
  if (!text || !*text) return {};
  for (const int size : team_sizes) {
    if (std::to_string(size) == text) return size;
  }
  throw UserError(fmt::format("WARPFROG_TEAM_SIZE is '{}', but must be 1, 32, 64, 128 or 256", text));
}

std::optional<bool> forced_batching() {
  const char* text = std::getenv("WARPFROG_BATCHED");
  if (!text || !*text) return {};
  if (text == std::string_view("0") || text == std::string_view("1")) return *text == '1';
  throw UserError(fmt::format("WARPFROG_BATCHED is '{}', but must be 0 or 1", text));
}

}  // namespace

ForcedRegime ForcedRegime::current() {
  return scoped ? *scoped : ForcedRegime{forced_team_size(), forced_batching()};
}

RegimeScope::RegimeScope(ForcedRegime regime) : outer_(std::exchange(scoped, regime)) {}

RegimeScope::~RegimeScope() { scoped = outer_; }

}  // namespace warpfrog
