// All chains of a run, as they stand between launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/inference/adaptation/metric.hpp"
#include "host/inference/draws/history.hpp"

namespace warpfrog {

// Over all chains and transitions of one call.
struct Progression {
  double transitions = 0;
  double acceptance = 0;
  double divergences = 0;
  double gradients = 0;
  std::vector<Chees> chees;  // of each chain, if it was measured

  double acceptance_rate() const { return acceptance / transitions; }
};

struct ChainSet {
  Backend& backend;
  std::uint32_t seed;
  std::size_t chains;
  std::size_t superchains;
  Metric metric;
  std::vector<double> positions;  // [chain][dimension]
  std::vector<double> step_sizes;
  std::uint32_t transitions = 0;
  std::size_t gradients = 0;
  std::size_t integer_count = 0;
  std::size_t unsummed_integers = 0;
  std::vector<int> integers;  // [chain][integer_count]
  std::size_t walkers = 0;    // see walkers.hpp; 0 for independent chains
  Partners partners;
  bool uses_gradient = true;

  // Of the continuous parameters.
  std::size_t dimension() const { return metric.dimension(); }

  History empty_history(bool is_warmup) const {
    return {.chains = chains,
            .dimension = dimension(),
            .has_gradients = is_warmup && uses_gradient,
            .is_warmup = is_warmup,
            .integers_per_draw = is_warmup ? 0 : integer_count,
            .unsummed_integers = unsummed_integers,
            .walkers = walkers};
  }

  // Moves a chain to a point of the model, whose integers come last.
  void place(std::size_t chain, const double* point);
  void copy_chain(std::size_t from, std::size_t to);

  // At `points`, which is [owner][dimension], with the integers that those chains have now.
  Densities evaluate(const double* points, std::span<const std::size_t> owners);

  // In multiply-adds, with the sampler's own arithmetic but not the metric's.
  double work_per_gradient() const { return backend.work() + 30.0 * metric.dimension(); }

  // Appends `draws` draws of each chain to `history`. With none, it only updates the integers. Calls that
  // share `ends`, which is empty at first, are pieces of one launch. All but the last make whole turns.
  Progression advance(int draws, int thin, const Tuning& tuning, History& history,
                      std::vector<double>* ends = nullptr);
};

// The number of equal groups of chains that share a start. Few chains each get their own.
std::size_t count_superchains(std::size_t chains);

}  // namespace warpfrog
