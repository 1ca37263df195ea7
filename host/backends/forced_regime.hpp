// Overrides the cost model's choice of how a GPU runs the chains.
#pragma once

#include <optional>

namespace warpfrog {

// An empty field is left to the cost model.
struct ForcedRegime {
  std::optional<int> team_size;
  std::optional<bool> is_batched;

  // Reads this thread's RegimeScope, or else WARPFROG_TEAM_SIZE and WARPFROG_BATCHED. Throws UserError.
  static ForcedRegime current();
};

// While it lasts, the back ends that this thread chooses have the given regime.
class RegimeScope {
 public:
  explicit RegimeScope(ForcedRegime regime);
  RegimeScope(const RegimeScope&) = delete;
  RegimeScope& operator=(const RegimeScope&) = delete;
  ~RegimeScope();

 private:
  std::optional<ForcedRegime> outer_;
};

}  // namespace warpfrog
