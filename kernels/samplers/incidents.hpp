// A chain's record of the points where its model failed or printed, which the host then explains.
#pragma once

#include "kernels/math/checks.hpp"
#include "kernels/samplers/launch.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

// The slot that has this code, or else a free one that it may take, or else `incident_slots`.
WF_INLINE int find_failure_slot(const Incident* slots, int code) {
  int slot = math::is_fault(code) ? fault_slot : fault_slot + 1;
  while (slot < incident_slots && slots[slot].count > 0 && slots[slot].code != code) ++slot;
  return slot;
}

// Counts one more in a chain's slot. True if it is the first there.
template <class Team>
WF_INLINE bool count_incident(const Team& team, Incident& slot, int code, int transition) {
  constexpr int latest = 0xFFFF;
  const bool is_first = slot.count == 0;
  team.sync();
  if (team.rank() == 0 && is_first) {
    slot = {0, static_cast<unsigned short>(code),
            static_cast<unsigned short>(transition < latest ? transition : latest)};
  }
  if (team.rank() == 0) ++slot.count;
  team.sync();
  return is_first;
}

}  // namespace warpfrog
