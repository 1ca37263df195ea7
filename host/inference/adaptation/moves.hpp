// Moves chains during warm-up: away from places that hold no mass, and to modes that no chain has found.
// A restart destroys the evidence of where a chain was, so each place is weighed first, and recorded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/inference/adaptation/restarts.hpp"
#include "host/inference/modes/search.hpp"
#include "host/inference/modes/stuck.hpp"

namespace warpfrog {

// Some chains that were moved for the same reason.
struct Move {
  MoveKind kind = MoveKind::from_slope;
  std::size_t chains = 0;
  std::vector<double> point;  // the mode, or for moves from slopes the heaviest of their points
  double log_weight = 0;      // the log of the mass there over that of the heaviest place then known
};

struct MoverState {
  enum class Search : std::uint8_t {
    waiting,
    settled,
    unsettled,  // a heavier mode may be unseen (see modes::Search)
    unvisited,  // no chain could be spared for a mode of real mass
  };

  std::vector<Move> moves;
  int next_weighing = 0;  // stuck chains stay until this iteration, because their place held mass
  Search search = Search::waiting;
  std::size_t modes = 0;       // how many modes the search found
  std::size_t real_modes = 0;  // how many of those hold mass
  std::size_t climbs = 0;
  double searched_log_mass = 0;  // the `Standing::log_mass` that a chain would have in the heaviest mode
};

class Mover {
 public:
  Mover(ChainSet& chain_set, const Model& model, const SampleOptions& options, MoverState& state);

  // Weighs the places of the `stuck` chains, and returns those that may restart from others. A chain on the
  // way up to a mode of real mass is put there, and added to `placed`.
  std::vector<std::size_t> release(const std::vector<std::size_t>& stuck,
                                   const std::vector<Standing>& standings, int iteration,
                                   std::vector<std::size_t>& placed);

  // Searches for other modes, and returns the chains that it has put in those of real mass. Whether these
  // then mix with the rest, stay apart or draw the rest after them is left to warm-up and the verdict.
  std::vector<std::size_t> search(const std::vector<Standing>& standings,
                                  const std::vector<std::uint8_t>& restarted);

 private:
  std::size_t group_size() const;
  modes::ChainPlace place_of(std::size_t chain, const Standing& standing);
  std::vector<std::size_t> spare_groups(const modes::Search& found, const std::vector<std::size_t>& climbers,
                                        const std::vector<std::uint8_t>& restarted) const;
  void put(const std::vector<std::size_t>& chains, const modes::Location& peak);
  void record(Move move);

  ChainSet& chain_set_;
  const Model& model_;
  const SampleOptions& options_;
  MoverState& state_;
  modes::Objective objective_;
};

}  // namespace warpfrog
