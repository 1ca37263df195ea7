// Decides whether the chains move in standardised coordinates, and fits the map's sites to their draws.
#include <algorithm>
#include <cmath>
#include <utility>

#include "host/inference/adaptation/adapter.hpp"
#include "host/inference/latents/coordinates.hpp"
#include "models/graph/latents/map.hpp"

namespace warpfrog {
namespace {

// A site is nearly the same function of its node at every draw, so a few are enough. The guard compares
// variances, which this many know within a tenth.
constexpr std::size_t draws_to_fit = 24, draws_to_judge = 256;

// Before this iteration, or while most chains straggle, even an easy model shows a misfit.
constexpr int first_look = 30;

// Below this misfit of the hyperparameters, a map has too little to gain. A funnel of two latents has more.
constexpr double least_misfit_to_map = 1.6;

// Autocorrelation times. Chains that mix faster keep their coordinates, since the metric takes care of their
// misfit. A map is left less readily than it is tried, because it may guard against a funnel not yet seen.
constexpr double time_to_try_map = 2, time_to_leave_map = 3;

// The factorisation may take this many multiply-adds for each one of the plain gradient.
constexpr double factor_budget = 1.5;

// A few hundred draws seldom show the depth of a funnel, so they flatter the model's own coordinates.
constexpr double benefit_of_the_doubt = 2;

// Chains with a larger misfit on trial are far from equilibrium, and cannot judge a map.
constexpr double most_misfit_at_equilibrium = 8;

// With its gradient and its loads, as measured on three models with large factors.
constexpr double work_per_factor_product = 10;

// The largest of many misfits is too high by chance where there are few draws.
constexpr double draws_that_double_slowness = 24;

// A later fit restarts the metric, so it must cut the cost by this factor.
constexpr double least_gain = 1.5;

// The metric and the step need about this many iterations to settle in new coordinates.
constexpr int iterations_to_settle = 10;

// By then, chains have spread into the parts of the posterior that new coordinates opened to them.
constexpr int iterations_to_arrive = 2 * iterations_to_settle;

// Evenly spaced rows.
std::vector<double> some_rows(const std::vector<double>& rows, std::size_t width, std::size_t most) {
  const std::size_t all = rows.size() / width, count = std::min(all, most);
  std::vector<double> some;
  for (std::size_t k = 0; k < count; ++k) {
    const double* const row = &rows[k * all / count * width];
    some.insert(some.end(), row, row + width);
  }
  return some;
}

std::vector<double> column_variances(const std::vector<double>& rows, std::size_t width) {
  const double share = static_cast<double>(width) / static_cast<double>(rows.size());
  std::vector<double> means(width), variances(width);
  for (std::size_t k = 0; k < rows.size(); ++k) means[k % width] += share * rows[k];
  for (std::size_t k = 0; k < rows.size(); ++k)
    variances[k % width] += share * std::pow(rows[k] - means[k % width], 2);
  return variances;
}

// A coordinate's sd times that of its gradient is its width in the posterior over its width given all others.
// That is 1 for an independent normal, and more otherwise. Its square is about the number of transitions in
// which a hyperparameter crosses its posterior.
struct Misfit {
  double hyperparameters = 1;  // the largest
  double latents = 0;          // the root mean square

  // The gradients for an effective draw, up to a constant.
  double slowness() const { return hyperparameters * hyperparameters * std::sqrt(latents); }
};

Misfit misfit_of(const MetricSamples& samples, const latents::Choice& choice) {
  const std::size_t width = choice.is_latent.size();
  const std::vector<double> x = column_variances(samples.positions, width);
  const std::vector<double> g = column_variances(samples.gradients, width);
  const auto count = static_cast<double>(std::ranges::count(choice.is_latent, true));
  Misfit misfit;
  for (std::size_t i = 0; i < width; ++i) {
    const double square = std::isfinite(x[i] * g[i]) ? x[i] * g[i] : HUGE_VAL;
    if (choice.is_latent[i]) misfit.latents += square / count;
    if (choice.is_hyperparameter[i])
      misfit.hyperparameters = std::max(misfit.hyperparameters, std::sqrt(square));
  }
  misfit.latents = std::sqrt(misfit.latents);
  return misfit;
}

class LatentsAdapter final : public Adapter {
 public:
  explicit LatentsAdapter(Adaptation& shared)
      : Adapter(shared), chain_set_(shared.chain_set), coordinates_(*shared.chain_set.coordinates) {}

  void after_exploring(const WindowRun& window) override {
    const std::vector<std::size_t> trusted = trusted_chains(shared_.state.standings);
    const bool most_stray = !chain_set_.is_mapped() && 2 * trusted.size() < chain_set_.chains;
    const int first = most_stray ? 2 * first_look : first_look;
    if (window.is_last || shared_.state.done < std::max(first, state().next_fit)) return;
    MetricSamples samples = chain_set_.window.samples(trusted);
    if (samples.positions.size() < 8 * dimension()) return;
    samples = {some_rows(samples.positions, dimension(), draws_to_judge),
               some_rows(samples.gradients, dimension(), draws_to_judge)};
    if (chain_set_.is_mapped()) {
      review(samples);
    } else if (may_gain(samples, window.divergences > 0)) {
      try_map(samples);
    }
  }

  // The first sites come from draws that may have missed much of the posterior.
  bool is_settled() const override {
    const LatentState& own = shared_.state.latents;
    return own.last_change == 0 ||
           (!own.is_on_trial && shared_.state.done >= own.last_change + iterations_to_settle);
  }

 private:
  LatentState& state() { return shared_.state.latents; }
  std::size_t dimension() const { return chain_set_.dimension(); }

  bool mixes_within(double time) { return chain_set_.window.mixing().autocorrelation_time < time; }

  // Empty if any point has no density.
  MetricSamples samples_in(Backend& backend, std::vector<double> points) {
    chain_set_.gradients += points.size() / dimension();
    Densities densities = backend.evaluate(points.data(), points.size() / dimension());
    if (!std::ranges::all_of(densities.log_densities, [](double x) { return std::isfinite(x); })) return {};
    return {std::move(points), std::move(densities.gradients)};
  }

  struct Candidate {
    std::vector<double> table;
    std::unique_ptr<Mapping> mapping;
    MetricSamples samples;
  };

  // `points` are in the model's coordinates.
  Candidate fit(const latents::LatentMap& map, const std::vector<double>& points) {
    Candidate candidate{map.fit(some_rows(points, dimension(), draws_to_fit))};
    candidate.mapping = coordinates_.compile(candidate.table);
    candidate.samples = samples_in(candidate.mapping->backend(),
                                   candidate.mapping->converted(Mapping::Direction::from_model, points));
    return candidate;
  }

  // Whether the misfit is larger than the factorisation's own work would waste. Chains that diverge at the
  // mouth of a funnel may show no misfit at all.
  bool may_gain(const MetricSamples& plain, bool has_diverged) {
    const Misfit misfit = misfit_of(plain, coordinates_.choice());
    if (!has_diverged && (!(misfit.hyperparameters > least_misfit_to_map) || mixes_within(time_to_try_map)))
      return false;
    LatentState& own = state();
    if (own.budget == 0) own.budget = factor_budget * chain_set_.work_per_gradient();
    const latents::LatentMap* const map = coordinates_.map(own.budget);
    if (map == nullptr || has_diverged) return map != nullptr;
    const double slowdown = 1 + work_per_factor_product * map->factor_work() / chain_set_.work_per_gradient();
    const auto draws =
        static_cast<double>(plain.positions.size() / dimension());  // NOLINT(bugprone-integer-division)
    return misfit.slowness() >
           std::pow(least_misfit_to_map, 2) * slowdown * (1 + draws_that_double_slowness / draws);
  }

  // Chains in the model's coordinates seldom reach a funnel's neck, so only a map's own draws can judge it.
  void try_map(const MetricSamples& plain) {
    LatentState& own = state();
    const latents::LatentMap* const map = coordinates_.map(own.budget);
    own.next_fit = 3 * shared_.state.done;
    Candidate candidate = fit(*map, plain.positions);
    if (candidate.samples.positions.empty()) return;
    own.is_on_trial = true;
    own.next_fit = shared_.state.done + iterations_to_settle;
    move_chains(std::move(candidate));
  }

  // Leaves the map if it does not pay, or else fits it again to better draws.
  void review(const MetricSamples& mapped) {
    const bool was_on_trial = std::exchange(state().is_on_trial, false);
    state().next_fit = 3 * shared_.state.done;
    const std::vector<double> points = chain_set_.to_model(mapped.positions);
    MetricSamples plain = samples_in(coordinates_.plain(), points);
    const Misfit misfit = misfit_of(mapped, coordinates_.choice());
    if (!plain.positions.empty()) {
      const Misfit plain_misfit = misfit_of(plain, coordinates_.choice());
      const auto loses = [&](double hyperparameters) {
        return cost_of({hyperparameters, misfit.latents}, coordinates_.mapping()->backend()) >
               benefit_of_the_doubt * cost_of(plain_misfit, coordinates_.plain());
      };
      const bool is_arriving = was_on_trial && plain_misfit.hyperparameters > most_misfit_at_equilibrium;
      const double excused = std::min(misfit.hyperparameters, plain_misfit.hyperparameters);
      if (!is_arriving && loses(mixes_within(time_to_leave_map) ? excused : misfit.hyperparameters)) {
        // Soon after a change, hyperparameters may still be arriving. If only they lose, the trial goes on.
        const bool is_early = was_on_trial && shared_.state.done < state().last_change + iterations_to_arrive;
        if (!is_early || loses(excused)) return move_chains({.samples = std::move(plain)});
        state().is_on_trial = true;
        state().next_fit = shared_.state.done + iterations_to_arrive;
      }
    }

    const latents::LatentMap& map = *coordinates_.map(state().budget);
    if (map.is_exact()) return;
    Candidate candidate = fit(map, points);
    if (candidate.samples.positions.empty()) return;
    const double cost = cost_of(misfit, coordinates_.mapping()->backend());
    if (was_on_trial || least_gain * cost_of(misfit_of(candidate.samples, coordinates_.choice()),
                                             candidate.mapping->backend()) <
                            cost)
      move_chains(std::move(candidate));
  }

  // The work for an effective draw, up to a constant.
  double cost_of(const Misfit& misfit, const Backend& backend) const {
    const double work = backend.work() + chain_set_.work_per_gradient() - coordinates_.work();
    return misfit.slowness() * work;
  }

  // A candidate with no mapping stands for the model's own coordinates.
  void move_chains(Candidate candidate) {
    const bool is_refit = candidate.mapping && chain_set_.is_mapped();
    chain_set_.change_coordinates(std::move(candidate.mapping));
    state().table = std::move(candidate.table);
    chain_set_.metric =
        estimate_metric(std::move(candidate.samples), Metric::identity(static_cast<int>(dimension())),
                        MetricKind::diagonal, {});
    if (!is_refit) guess_step_sizes(shared_);
    state().last_change = shared_.state.done;
    // Log densities in other coordinates do not compare.
    shared_.state.standings.clear();
  }

  ChainSet& chain_set_;
  Coordinates& coordinates_;
};

}  // namespace

std::unique_ptr<Adapter> latents_adapter(Adaptation& shared) {
  return std::make_unique<LatentsAdapter>(shared);
}

void restore_coordinates(Adaptation& shared) {
  const LatentState& state = shared.state.latents;
  if (state.table.empty()) return;
  Coordinates* const coordinates = shared.chain_set.coordinates;
  if (coordinates == nullptr)
    throw UserError(
        "the saved run is reparameterised, and so cannot go on under MPI. Resume it in one process");
  const latents::LatentMap* const map = coordinates->map(state.budget);
  if (map == nullptr || map->table_size() != state.table.size())
    throw UserError("the saved run does not match its own program, data and settings");
  coordinates->use(coordinates->compile(state.table));
}

}  // namespace warpfrog
