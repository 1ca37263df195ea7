// Runs the routine of a block node (models/graph/block.hpp) on a chain's slots.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::blocks {

// The fields of one call's row in the table.
namespace call {
enum Field {
  sizes,
  sources,
  arguments,
  results,
  argument_slot,
  result_slot,
  scratch_slot,
  edge_slot,
  fields
};
}

// With `Cooperative` the whole team works on each call in turn, and otherwise each thread takes whole calls.
template <class Routine, bool Cooperative>
struct Calls {
  const int* table;
  const int* rows;

  template <class T, class Team, class Memory>
  WF_TARGET void forward(const Team& team, int begin, int end, Memory value) const {
    if constexpr (Cooperative) {
      for (int i = begin; i < end; ++i) forward_call<T>(team, row(i), value);
    } else {
      for (int i = begin + team.rank(); i < end; i += team.size()) forward_call<T>(Solo{}, row(i), value);
    }
  }

  // Writes the adjoints of each call's arguments to its edges. `InPlace` also adds them to their slots.
  template <class T, bool InPlace, class Team, class Memory>
  WF_TARGET void backward(const Team& team, int begin, int end, Memory value, Memory adjoint) const {
    if constexpr (Cooperative) {
      for (int i = end - 1; i >= begin; --i) backward_call<T, InPlace>(team, row(i), value, adjoint);
    } else {
      for (int i = end - 1 - team.rank(); i >= begin; i -= team.size()) {
        backward_call<T, InPlace>(Solo{}, row(i), value, adjoint);
      }
    }
  }

  // Replaces `forward` if there are too few calls to occupy the team. Each thread takes one part of a call.
  template <class T, class Parts, class Team, class Memory>
  WF_TARGET void forward_in_parts(const Team& team, int begin, int end, Memory value) const {
    for (int i = begin; i < end; ++i) gather_arguments(team, row(i), value);
    for_each(team, (end - begin) * Parts::parts, [&](int task) {
      const int* own = row(begin + task / Parts::parts);
      Parts::template forward<T>(task % Parts::parts, table + own[call::sizes],
                                 value + own[call::argument_slot], value + own[call::result_slot],
                                 value + own[call::scratch_slot]);
    });
  }

  WF_INLINE const int* row(int i) const { return rows + static_cast<i64>(i) * call::fields; }

  template <class Team, class Memory>
  WF_INLINE void gather_arguments(const Team& team, const int* row, Memory value) const {
    const int* sources = table + row[call::sources];
    const Memory arguments = value + row[call::argument_slot];
    for_each(team, row[call::arguments], [&](int k) { arguments[k] = value[sources[k]]; });
    team.sync();
  }

  template <class T, class Team, class Memory>
  WF_TARGET void forward_call(const Team& team, const int* row, Memory value) const {
    gather_arguments(team, row, value);
    Routine::template forward<T>(team, table + row[call::sizes], value + row[call::argument_slot],
                                 value + row[call::result_slot], value + row[call::scratch_slot]);
  }

  template <class T, bool InPlace, class Team, class Memory>
  WF_TARGET void backward_call(const Team& team, const int* row, Memory value, Memory adjoint) const {
    const Memory seeds = adjoint + row[call::result_slot], edges = adjoint + row[call::edge_slot];
    // A call on the side of a branch that is not taken may have failed, and must not leak its NaNs.
    T share{};
    for_each(team, row[call::results], [&](int k) { share += math::abs(seeds[k]); });
    const auto counts = team.sum(share) != 0.0;
    team.sync();
    Routine::template backward<T>(team, table + row[call::sizes], value + row[call::argument_slot],
                                  value + row[call::result_slot], value + row[call::scratch_slot], seeds,
                                  edges);
    team.sync();
    const int* sources = table + row[call::sources];
    for_each(team, row[call::arguments], [&](int k) {
      edges[k] = math::select(counts, edges[k], T{});
      if constexpr (InPlace) adjoint[sources[k]] += edges[k];
    });
  }
};

}  // namespace warpfrog::blocks
