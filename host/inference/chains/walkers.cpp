#include "host/inference/chains/walkers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

constexpr u32 scatter_purpose = 0x80000010U;
constexpr std::size_t most_groups = 32;

// A half may make any number of transitions while its partners stand still, and each turn costs a launch.
constexpr int transitions_per_turn = 32;

// Each half gets twice the dimension in walkers plus a margin, rounded up to whole SIMD vectors.
int ample_walkers(int dimension) { return (dimension + 3) / 4 * 16 + 32; }

}  // namespace

int count_walkers(std::optional<int> chains, int dimension) {
  if (!chains) return 2 * ample_walkers(dimension);
  const int least = 2 * std::max(dimension, 1) + 2;
  if (*chains >= least && *chains % 2 == 0) return *chains;
  throw UserError(fmt::format("{} needs an even number of {}, and for this model at least {}, but has {}",
                              option_with("sampler", "slice"), option_name("chains"), least, *chains));
}

std::size_t walkers_per_group(std::size_t chains, int dimension) {
  std::size_t groups = std::clamp<std::size_t>(chains / ample_walkers(dimension), 1, most_groups);
  while (chains % (2 * groups) != 0) --groups;
  return chains / groups;
}

int draws_per_turn(int thin) { return std::max(transitions_per_turn / thin, 1); }

Progression ChainSet::advance_in_halves(int draws, int thin, const Tuning& tuning, const DrawRows& to) {
  const std::size_t half = chains / 2, per_group = walkers / 2;
  const auto member = [&](std::size_t side, std::size_t k) {
    return k / per_group * walkers + side * per_group + k % per_group;
  };
  if (!halves_) {
    std::vector<int> members(chains);
    for (std::size_t k = 0; k < chains; ++k) members[k] = static_cast<int>(member(k / half, k % half));
    halves_ = {{backend.memory(), members},
               {tasks_, {half, dimension(), integer_count}},
               {tasks_, {half, dimension(), integer_count, false, true}}};
    halves_->present.reserve(2);
  }
  const auto members = [&](std::size_t side) { return halves_->members.data() + side * half; };
  const auto own = [&](std::size_t side) { return halves_->present.rows().from(side); };
  std::vector<double> steps(chains);
  std::array<std::vector<double>, 2> own_constants;
  for (std::size_t k = 0; k < chains; ++k) {
    const std::size_t chain = member(k / half, k % half);
    steps[k] = step_sizes[chain];
    std::ranges::copy(constants_of(chain), std::back_inserter(own_constants[k / half]));
  }
  for (const int side : {0, 1}) copy_draws(tasks_, present().of_chains(members(side)), own(side), half, 1);

  // During adaptation a turn is one draw, so that the halves learn the posterior's shape from each other.
  const int turn = std::min(draws, tuning.step_gain > 0 ? 1 : draws_per_turn(thin));
  halves_->turn.reserve(turn);
  DrawRows turn_rows = halves_->turn.rows();
  if (to.integers == nullptr) {
    turn_rows.integers = nullptr;
    turn_rows.layout.integers = 0;
  }
  Progression sum;
  for (int done = 0; done < draws; done += turn) {
    const int length = std::min(turn, draws - done);
    for (const int side : {0, 1}) {
      const Partners partners{own(1 - side).positions, static_cast<int>(per_group)};
      launch({own(side), std::span(steps).subspan(side * half, half), own_constants[side], partners}, length,
             thin, tuning, turn_rows, sum);
      copy_draws(tasks_, turn_rows, to.from(done).of_chains(members(side)), half, length);
    }
  }

  for (const int side : {0, 1}) copy_draws(tasks_, own(side), present().of_chains(members(side)), half, 1);
  for (std::size_t k = 0; k < chains; ++k) step_sizes[member(k / half, k % half)] = steps[k];
  return sum;
}

void scatter_walkers(ChainSet& chain_set, std::span<const std::size_t> chains) {
  if (chains.empty()) return;
  const std::size_t width = chain_set.width();
  const auto evaluate = [&](const std::vector<double>& points) {
    throw_if_stopped();
    chain_set.gradients += points.size() / width;
    return chain_set.density().evaluate(points.data(), points.size() / width).log_densities;
  };
  std::vector<double> points = chain_set.points_of(chains);
  const std::vector<double> before = evaluate(points);
  std::vector<std::size_t> waiting = first_indexes(chains.size());
  // The radius shrinks from 0.1 to about 1e-13, which is close to the rounding of a coordinate near 1.
  for (int attempt = 0; attempt < 24 && !waiting.empty(); ++attempt) {
    const double radius = 0.1 * std::pow(0.3, attempt);
    std::vector<double> trials(waiting.size() * width);
    for (std::size_t k = 0; k < waiting.size(); ++k) {
      RandomStream random(chain_set.seed, chains[waiting[k]], scatter_purpose + attempt,
                          u64{chain_set.transitions} << 32);
      std::copy_n(&points[waiting[k] * width], width, &trials[k * width]);
      for (std::size_t i = 0; i < chain_set.dimension(); ++i)
        trials[k * width + i] += radius * random.normal();
    }
    const std::vector<double> after = evaluate(trials);
    std::vector<std::size_t> refused;
    for (std::size_t k = 0; k < waiting.size(); ++k) {
      if (std::isfinite(after[k]) && after[k] >= before[waiting[k]] - 1) {
        std::copy_n(&trials[k * width], width, &points[waiting[k] * width]);
      } else {
        refused.push_back(waiting[k]);
      }
    }
    waiting = std::move(refused);
  }
  chain_set.place(chains, points);
}

}  // namespace warpfrog
