#include "host/inference/adaptation/restarts.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "host/inference/adaptation/adapter.hpp"
#include "host/inference/chains/walkers.hpp"

namespace warpfrog {
namespace {

Standing standing_of(const ChainMeasure& chain) {
  const double log_mass = chain.log_density + chain.log_volume;
  return std::isfinite(log_mass) ? Standing{chain.log_density, log_mass} : Standing{-1e300, -1e300};
}

// Returns the chain at the top 64th by `measure`, because the very best of many chains is ahead by luck.
Standing leader(std::vector<Standing> standings, double Standing::*measure) {
  const auto place = standings.begin() + static_cast<std::ptrdiff_t>(standings.size() / 64);
  std::nth_element(standings.begin(), place, standings.end(),
                   [&](const Standing& a, const Standing& b) { return a.*measure > b.*measure; });
  return *place;
}

// Computes each chain's standing from the last `draws` draws of the window.
std::vector<Standing> rank_chains(ChainSet& chain_set, std::size_t draws) {
  std::vector<Standing> standings;
  standings.reserve(chain_set.chains);
  for (const ChainMeasure& chain : chain_set.measure_chains(draws)) standings.push_back(standing_of(chain));

  // A straggler must trail in both density and mass. Low density alone also fits a wide mode or a funnel's
  // mouth, and low mass alone fits a chain that is compared with one that has not yet spread through its
  // mode. Nothing measures the volume of integers that are not summed out, so they widen the margin.
  const auto unsummed = static_cast<double>(chain_set.unsummed_integers);
  // A large run keeps so few draws that some of its many chains would always lag by chance.
  const double noise = draws < 4 ? 6.0 / static_cast<double>(draws) : 1;
  const double margin =
      10 + 2 * std::sqrt(noise * (static_cast<double>(chain_set.dimension()) + unsummed)) + unsummed / 4;
  const Standing densest = leader(standings, &Standing::log_density);
  const Standing heaviest = leader(standings, &Standing::log_mass);
  for (Standing& own : standings) {
    const auto gap = [&](const Standing& other) {
      return std::min(other.log_density - own.log_density, other.log_mass - own.log_mass);
    };
    own.deficit = std::max(gap(densest), gap(heaviest)) - margin;
  }
  return standings;
}

// Picks a donor, which is no straggler, for each chain in `stuck`. It comes from the same superchain if
// possible. Otherwise a whole superchain gets one donor, so that its chains still share a start.
std::vector<std::size_t> choose_donors(const std::vector<std::size_t>& stuck,
                                       const std::vector<Standing>& standings, std::size_t superchains) {
  if (stuck.empty()) return {};
  const std::size_t size = standings.size() / superchains;
  std::vector<std::size_t> healthy;
  std::vector<std::vector<std::size_t>> healthy_within(superchains);
  for (std::size_t chain = 0; chain < standings.size(); ++chain) {
    if (standings[chain].is_straggler()) continue;
    healthy.push_back(chain);
    healthy_within[chain / size].push_back(chain);
  }
  std::vector<std::size_t> donors;
  for (const std::size_t chain : stuck) {
    const std::size_t superchain = chain / size;
    const std::vector<std::size_t>& own = healthy_within[superchain];
    donors.push_back(own.empty() ? healthy[superchain * healthy.size() / superchains]
                                 : own[chain % own.size()]);
  }
  return donors;
}

class RestartsAdapter final : public Adapter {
 public:
  explicit RestartsAdapter(Adaptation& shared)
      : Adapter(shared), mover_(shared.chain_set, shared.model, shared.options, shared.state.mover) {}

  void after_exploring(const WindowRun& window) override {
    const std::vector<Standing> before =
        std::exchange(shared_.state.standings, rank_chains(shared_.chain_set, window.draws));
    WarmupState& state = shared_.state;
    std::vector<std::size_t> placed;
    if (state.done >= state.mover.next_weighing || window.is_last)
      restart(mover_.release(stuck_chains(before, window.is_last), state.standings, state.done, placed));
    if (is_time_to_search(window.is_last)) {
      const std::vector<std::size_t> sent = mover_.search(state.standings, state.restarted);
      placed.insert(placed.end(), sent.begin(), sent.end());
    }
    const auto stragglers = std::ranges::count_if(state.standings, &Standing::is_straggler);
    const bool has_others = placed.size() + stragglers < state.standings.size();
    // Moved chains count as stragglers for now, so they keep their own steps and do not shape the metric.
    for (const std::size_t chain : placed) {
      note_restart(chain);
      if (has_others) state.standings[chain].deficit = 1;
    }
  }

  // A restarted chain needs about ten iterations to forget its donor.
  bool is_settled() const override {
    const WarmupState& state = shared_.state;
    return state.mover.search != MoverState::Search::waiting && state.done >= state.last_restart + 10 &&
           std::ranges::none_of(state.standings, &Standing::is_straggler);
  }

  void finish_exploring() override { shared_.state.standings.clear(); }

 private:
  // The search waits until the chains have arrived, but leaves time for those that it moves to settle.
  bool is_time_to_search(bool is_last) const {
    const WarmupState& state = shared_.state;
    if (state.mover.search != MoverState::Search::waiting) return false;
    const int latest =
        std::min(5 * arrival_iterations, shared_.options.warmup.value_or(INT_MAX) / shared_.pace / 3);
    return is_last ||
           (state.done >= arrival_iterations &&
            (state.done >= latest || std::ranges::none_of(state.standings, &Standing::is_straggler)));
  }

  void note_restart(std::size_t chain) {
    shared_.state.restarted[chain] = true;
    shared_.state.last_restart = shared_.state.done;
  }

  // A straggler that is catching up may be on its way to a mode that no other chain has found, and a lone
  // leader may be in a poor one, so both get time.
  std::vector<std::size_t> stuck_chains(const std::vector<Standing>& before, bool is_last) const {
    const std::vector<Standing>& standings = shared_.state.standings;
    const auto stragglers = std::ranges::count_if(standings, &Standing::is_straggler);
    const int patience =
        4 * stragglers > 3 * std::ssize(standings) ? 3 * arrival_iterations : arrival_iterations;
    if (before.empty() || shared_.state.done < (is_last ? scattered_iterations : patience)) return {};
    std::vector<std::size_t> stuck;
    for (std::size_t chain = 0; chain < standings.size(); ++chain) {
      const Standing& now = standings[chain];
      const double climb = now.log_density - before[chain].log_density;
      const bool is_arriving =
          now.deficit < 2 * climb && now.deficit < 1000 + 10 * shared_.chain_set.metric.dimension();
      if (now.is_straggler() && (is_last || !is_arriving)) stuck.push_back(chain);
    }
    return stuck;
  }

  void restart(const std::vector<std::size_t>& stuck) {
    ChainSet& chain_set = shared_.chain_set;
    WarmupState& state = shared_.state;
    const std::vector<std::size_t> donors = choose_donors(stuck, state.standings, chain_set.superchains);
    chain_set.copy_chains(donors, stuck);
    for (std::size_t k = 0; k < stuck.size(); ++k) {
      state.standings[stuck[k]] = state.standings[donors[k]];
      note_restart(stuck[k]);
    }
    if (chain_set.walkers > 0) scatter_walkers(chain_set, stuck);
  }

  Mover mover_;
};

}  // namespace

std::unique_ptr<Adapter> restarts_adapter(Adaptation& shared) {
  return std::make_unique<RestartsAdapter>(shared);
}

void forget_stragglers(ChainSet& chain_set, const std::vector<Standing>& standings) {
  std::vector<std::size_t> stragglers = first_indexes(standings.size());
  std::erase_if(stragglers, [&](std::size_t chain) { return !standings[chain].is_straggler(); });
  chain_set.copy_windows(choose_donors(stragglers, standings, chain_set.superchains), stragglers);
}

}  // namespace warpfrog
