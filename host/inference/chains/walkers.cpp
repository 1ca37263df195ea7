#include "host/inference/chains/walkers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace warpfrog {
namespace {

constexpr u32 scatter_purpose = 0x80000010U;
constexpr std::size_t most_groups = 32;

// A half may make any number of transitions while its partners stand still, and each turn costs a launch.
constexpr int transitions_per_turn = 32;

// Each half has twice the dimension, and enough more to give it an even shape, in whole SIMD vectors.
int ample_walkers(int dimension) { return (dimension + 3) / 4 * 16 + 32; }

// The first or second half of every group, as independent chains.
class Half {
 public:
  Half(ChainSet& whole, std::size_t side, bool is_warmup)
      : whole_(whole),
        side_(side),
        half_{.backend = whole.backend,
              .seed = whole.seed,
              .chains = whole.chains / 2,
              .metric = whole.metric,
              .integer_count = whole.integer_count,
              .uses_gradient = whole.uses_gradient},
        history_(half_.empty_history(is_warmup)) {
    gather(whole.integers, half_.integers);
    gather(whole.positions, half_.positions);
    gather(whole.step_sizes, half_.step_sizes);
  }

  // Writes the draws from `first` on.
  void advance(const Half& partners, std::size_t first, int draws, int thin, const Tuning& tuning,
               History& history, Progression& sum) {
    half_.partners = {partners.half_.positions.data(), static_cast<int>(whole_.walkers / 2)};
    half_.transitions = whole_.transitions;
    history_.resize(0);
    const Progression turn = half_.advance(draws, thin, tuning, history_);
    sum.transitions += turn.transitions;
    sum.acceptance += turn.acceptance;
    sum.gradients += turn.gradients;
    whole_.transitions = half_.transitions;
    spread(history_.positions, history.positions, first - history.spilled, draws);
    spread(history_.integers, history.integers, first - history.spilled, draws);
    spread(history_.stats, history.stats, first, draws);
  }

  void finish() {
    spread(half_.positions, whole_.positions, 0, 1);
    spread(half_.integers, whole_.integers, 0, 1);
    spread(half_.step_sizes, whole_.step_sizes, 0, 1);
    whole_.gradients += half_.gradients;
  }

 private:
  std::size_t groups() const { return whole_.chains / whole_.walkers; }

  template <class T>
  void gather(const std::vector<T>& all, std::vector<T>& own) const {
    const std::size_t run = all.size() / (2 * groups());
    for (std::size_t group = 0; group < groups(); ++group) {
      const T* const first = all.data() + (2 * group + side_) * run;
      own.insert(own.end(), first, first + run);
    }
  }

  template <class T>
  void spread(const std::vector<T>& own, std::vector<T>& all, std::size_t first, std::size_t draws) const {
    const std::size_t runs = draws * groups();
    const std::size_t run = own.size() / runs;
    for (std::size_t k = 0; k < runs; ++k) {
      std::copy_n(own.data() + k * run, run, all.data() + (2 * (first * groups() + k) + side_) * run);
    }
  }

  ChainSet& whole_;
  std::size_t side_;
  ChainSet half_;
  History history_;
};

}  // namespace

int count_walkers(std::optional<int> chains, int dimension) {
  if (!chains) return 2 * ample_walkers(dimension);
  const int least = 2 * std::max(dimension, 1) + 2;
  if (*chains >= least && *chains % 2 == 0) return *chains;
  throw UserError(fmt::format(
      "--sampler slice needs an even number of --chains, and for this model at least {}, but has {}", least,
      *chains));
}

std::size_t walkers_per_group(std::size_t chains, int dimension) {
  std::size_t groups = std::clamp<std::size_t>(chains / ample_walkers(dimension), 1, most_groups);
  while (chains % (2 * groups) != 0) --groups;
  return chains / groups;
}

int draws_per_turn(int thin) { return std::max(transitions_per_turn / thin, 1); }

Progression advance_in_halves(ChainSet& chain_set, int draws, int thin, const Tuning& tuning,
                              History& history) {
  const std::size_t first = history.draws();
  history.resize(first + draws);
  // While they adapt, the halves must learn the posterior's shape from each other.
  const int turn = tuning.step_gain > 0 ? 1 : draws_per_turn(thin);
  std::array<Half, 2> halves = {Half(chain_set, 0, history.is_warmup), Half(chain_set, 1, history.is_warmup)};
  Progression sum;
  for (int done = 0; done < draws; done += turn) {
    for (const int side : {0, 1}) {
      halves[side].advance(halves[1 - side], first + done, std::min(turn, draws - done), thin, tuning,
                           history, sum);
    }
  }
  for (Half& half : halves) half.finish();
  return sum;
}

void scatter_walkers(ChainSet& chain_set, std::span<const std::size_t> chains) {
  if (chains.empty()) return;
  const std::size_t dimension = chain_set.dimension();
  std::vector<std::size_t> all(chain_set.chains);
  std::iota(all.begin(), all.end(), 0);
  const auto evaluate = [&] { return chain_set.evaluate(chain_set.positions.data(), all).log_densities; };
  const std::vector<double> origins = chain_set.positions;
  const std::vector<double> before = evaluate();
  std::vector<std::size_t> waiting(chains.begin(), chains.end());
  for (int attempt = 0; attempt < 24 && !waiting.empty(); ++attempt) {
    const double radius = 0.1 * std::pow(0.3, attempt);
    for (const std::size_t chain : waiting) {
      RandomStream random(chain_set.seed, chain, scatter_purpose + attempt, u64{chain_set.transitions} << 32);
      for (std::size_t i = 0; i < dimension; ++i)
        chain_set.positions[chain * dimension + i] += radius * random.normal();
    }
    const std::vector<double> after = evaluate();
    std::erase_if(waiting, [&](std::size_t chain) {
      if (std::isfinite(after[chain]) && after[chain] >= before[chain] - 1) return true;
      std::copy_n(&origins[chain * dimension], dimension, &chain_set.positions[chain * dimension]);
      return false;
    });
  }
}

}  // namespace warpfrog
