// Decides whether the chains move in standardised coordinates, and fits the map's sites to their draws.
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>

#include "host/inference/adaptation/adapter.hpp"
#include "host/inference/latents/coordinates.hpp"
#include "models/graph/latents/map.hpp"

namespace warpfrog {
namespace {

// A site is nearly the same function of its node at every draw, so a few are enough. The guard compares
// variances, which this many know within a tenth.
constexpr std::size_t draws_to_fit = 24, draws_to_judge = 256;

// Below this misfit of the hyperparameters, a map has too little to gain. A funnel of two latents has more.
constexpr double least_misfit_to_map = 1.6;

// The factorisation may take this many multiply-adds for each one of the plain gradient.
constexpr double factor_budget = 1.5;

// Chains in the model's coordinates seldom reach a funnel's neck, so their draws flatter those coordinates.
constexpr double benefit_of_the_doubt = 2;

// The metric and the step need about this many iterations to settle in new coordinates.
constexpr int iterations_to_settle = 10;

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
    const int done = shared_.state.done;
    if (window.is_last || done < std::max(arrival_iterations, state().next_fit)) return;
    MetricSamples samples = chain_set_.window.samples(trusted_chains(shared_.state.standings));
    if (samples.positions.size() < 8 * dimension()) return;
    samples = {some_rows(samples.positions, dimension(), draws_to_judge),
               some_rows(samples.gradients, dimension(), draws_to_judge)};
    if (const Mapping* const mapping = coordinates_.mapping()) {
      mapping->to_model(samples.positions);
      samples.gradients = evaluate(coordinates_.plain(), samples.positions).gradients;
    } else if (misfit_of(samples, coordinates_.choice()).hyperparameters < least_misfit_to_map) {
      return;
    }
    refit(samples);
  }

  // The first sites come from draws that may have missed much of the posterior.
  bool is_settled() const override {
    const LatentState& own = shared_.state.latents;
    if (own.last_change == 0) return true;
    const bool awaits_refit = own.fits == 1 && own.next_fit != INT_MAX;
    return !awaits_refit && shared_.state.done >= own.last_change + iterations_to_settle;
  }

 private:
  LatentState& state() { return shared_.state.latents; }
  std::size_t dimension() const { return chain_set_.dimension(); }

  Densities evaluate(Backend& backend, const std::vector<double>& points) {
    chain_set_.gradients += points.size() / dimension();
    return backend.evaluate(points.data(), points.size() / dimension());
  }

  // `samples` are in the model's coordinates.
  void refit(const MetricSamples& samples) {
    const int done = shared_.state.done;
    if (state().budget == 0) state().budget = factor_budget * chain_set_.work_per_gradient();
    const latents::LatentMap* const map = coordinates_.map(state().budget);
    state().next_fit = INT_MAX;
    if (map == nullptr) return;
    std::vector<double> table = map->fit(some_rows(samples.positions, dimension(), draws_to_fit));
    std::unique_ptr<Mapping> mapping = coordinates_.compile(table);
    if (!pays(*mapping, samples)) {
      mapping = nullptr;
      table.clear();
    }
    state().fits = mapping ? state().fits + 1 : 0;
    if (!mapping || !map->is_exact())
      state().next_fit = state().fits == 1 ? done + iterations_to_settle : 3 * done;
    if (!mapping && coordinates_.mapping() == nullptr) return;
    state().table = std::move(table);
    state().last_change = done;
    move_chains(std::move(mapping));
  }

  // The guard compares the work for an effective draw, on the same draws.
  bool pays(const Mapping& mapping, const MetricSamples& samples) {
    MetricSamples mapped{samples.positions};
    mapping.from_model(mapped.positions);
    Densities densities = evaluate(mapping.backend(), mapped.positions);
    if (!std::ranges::all_of(densities.log_densities, [](double x) { return std::isfinite(x); }))
      return false;
    mapped.gradients = std::move(densities.gradients);
    const Misfit before = misfit_of(samples, coordinates_.choice()),
                 after = misfit_of(mapped, coordinates_.choice());
    const double sampler_work = chain_set_.work_per_gradient() - coordinates_.work();
    const auto cost = [&](const Misfit& misfit, const Backend& backend) {
      return misfit.hyperparameters * misfit.hyperparameters * (backend.work() + sampler_work);
    };
    if (getenv("LATDEBUG"))
      fprintf(stderr, "[%d] hyper %.2f -> %.2f latents %.2f -> %.2f work %.0f -> %.0f\n", shared_.state.done,
              before.hyperparameters, after.hyperparameters, before.latents, after.latents,
              coordinates_.plain().work() + sampler_work, mapping.backend().work() + sampler_work);
    return after.latents < 2 * before.latents &&
           cost(after, mapping.backend()) < benefit_of_the_doubt * cost(before, coordinates_.plain());
  }

  // The window moves too, so that the other adapters go on as if it had been drawn in the new coordinates.
  void move_chains(std::unique_ptr<Mapping> mapping) {
    const std::vector<std::size_t> all = first_indexes(chain_set_.chains);
    HostDraws window = chain_set_.window.download();
    std::vector<double> points = chain_set_.to_model(chain_set_.points_of(all));
    window.positions = chain_set_.to_model(std::move(window.positions));
    const bool is_refit = mapping && coordinates_.mapping() != nullptr;
    coordinates_.use(std::move(mapping));
    chain_set_.place(all, chain_set_.from_model(std::move(points)));
    window.positions = chain_set_.from_model(std::move(window.positions));
    Densities densities = evaluate(coordinates_, window.positions);
    window.gradients = std::move(densities.gradients);
    for (std::size_t row = 0; row < window.stats.size(); ++row)
      window.stats[row].log_density = densities.log_densities[row];
    chain_set_.window.upload(window);
    if (is_refit) return;

    chain_set_.metric =
        estimate_metric(chain_set_.window.samples(trusted_chains(shared_.state.standings)),
                        Metric::identity(static_cast<int>(dimension())), MetricKind::diagonal, {});
    guess_step_sizes(shared_);
    chain_set_.window.upload(window);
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
