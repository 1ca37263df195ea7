#include "host/analysis/prior.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/analysis/open_fit.hpp"
#include "host/analysis/results_file.hpp"
#include "host/backends/choose.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/output_files.hpp"
#include "host/support/option_text.hpp"
#include "models/stan/observed/prior.hpp"

namespace warpfrog {
namespace {

constexpr int fewest_draws = 10, most_draws = 1 << 24;
constexpr std::size_t most_batches = 50;

std::shared_ptr<DrawnModel> open_model(const PriorJob& job, const Notify& notify) {
  if (!job.model.text && is_netcdf(job.model.program)) {
    if (!job.model.data.empty())
      throw UserError("a fit brings its own data. For other data, name the program");
    return open_fit(job.model.program, job.options);
  }
  const Program program = job.model.load_program();
  LabelledData data = load_data(job.model.data, program, notify);
  const std::vector<std::string> outcomes =
      job.options.observed.empty() ? stan::outcome_variables(program) : job.options.observed;
  const bool lacks_data =
      std::ranges::any_of(outcomes, [&](const std::string& name) { return !data.values.contains(name); });
  const std::uint32_t seed = job.options.seed.value_or(random_seed());
  auto drawn = std::make_shared<DrawnModel>(
      std::make_unique<const stan::TaggedModel>(program, data.values, seed, stan::NewData{outcomes}),
      lacks_data ? outcomes : job.options.observed);
  drawn->labels = std::move(data.labels);
  drawn->device = job.options.device;
  drawn->seed = seed;
  return drawn;
}

const std::string& parameter_at(const stan::Attribution& attribution, std::size_t input) {
  return std::ranges::find_if(attribution.trace().parameters(),
                              [&](const stan::ParameterPart& each) {
                                return std::ranges::count(each.free, static_cast<NodeId>(input), &Real::id) >
                                       0;
                              })
      ->name;
}

// `losses` counts, for each input, the draws that were lost because it was infinite. Unlike the program's own
// rejections, these draws are part of the prior, so replacing them skews it.
void require_few_overflows(const stan::Attribution& attribution, std::span<const std::size_t> losses,
                           std::size_t tried) {
  constexpr double negligible = 0.01;
  const double share = std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(tried);
  if (share <= negligible) return;
  throw UserError(
      fmt::format("the prior of '{}' is too vague to be drawn: {:.0f}% of the draws overflow, or round to a "
                  "bound, and the program then rejects them. Give it a narrower prior",
                  parameter_at(attribution, std::ranges::max_element(losses) - losses.begin()), 100 * share));
}

// Redraws what the program rejects, which keeps the draws exact. Returns nothing if nearly all are rejected.
std::optional<DrawTable> draw_ancestrally(const Graph& graph, DrawnModel& drawn, std::size_t draws,
                                          const Notify& notify) {
  const std::size_t dimension = drawn.model().dimension();
  const DrawTable none(std::vector<double>(), 1, draws);
  std::vector<double> block(graph.outputs().size() * draws), point(dimension), points;
  std::vector<std::size_t> losses(dimension);
  std::size_t kept = 0;
  std::size_t tried = 0;
  for (std::size_t batch = 0; batch < most_batches && kept < draws; ++batch) {
    const auto stream = [&](std::size_t row) { return static_cast<double>(batch * draws + row); };
    Evaluator(none, drawn.device, drawn.seed, stream).run(graph, block);
    for (std::size_t row = 0; row < draws && kept < draws; ++row, ++tried) {
      for (std::size_t i = 0; i < point.size(); ++i) point[i] = block[i * draws + row];
      if (block[point.size() * draws + row] == 0 ||
          std::ranges::any_of(point, [](double x) { return std::isnan(x); })) {
        const auto infinite = std::ranges::find_if(point, [](double x) { return std::isinf(x); });
        if (infinite != point.end()) ++losses[infinite - point.begin()];
        continue;
      }
      points.insert(points.end(), point.begin(), point.end());
      ++kept;
    }
  }
  require_few_overflows(drawn.attribution(), losses, tried);
  if (kept < draws) return {};
  if (tried > draws) {
    notify(fmt::format("{} of {} draws overflowed or were rejected by the program, and were drawn again",
                       tried - draws, tried));
  }
  return DrawTable::of_rows(std::move(points), 1, draws);
}

[[noreturn]] void refuse_improper(const stan::Attribution& attribution, std::size_t input,
                                  std::string_view evidence) {
  throw UserError(
      fmt::format("the prior is improper: '{}' {}, so it cannot be drawn. Give it a proper prior, or bounds "
                  "on both sides",
                  parameter_at(attribution, input), evidence));
}

// Checks that the prior falls far out along each axis. A bounded parameter overflows at the larger distance,
// so a smaller one is tried too.
void require_falling_tails(const stan::Attribution& attribution, const Graph& log_prior,
                           const std::string& device) {
  constexpr double distances[] = {1e9, 2e9, 150, 300};
  constexpr double least_fall = 1e-5, elsewhere = 0.3;
  const std::size_t dimension = log_prior.inputs(), count = std::size(distances);
  const Placement placement = choose_backend(log_prior, nuts_sampler(), device, {}, {0, 0});
  std::vector<double> points(2 * count * dimension, elsewhere);
  for (std::size_t axis = 0; axis < dimension - attribution.model().integers(); ++axis) {
    for (std::size_t k = 0; k < 2 * count; ++k)
      points[k * dimension + axis] = (k < count ? 1 : -1) * distances[k % count];
    const std::vector<double> values = placement.backend->evaluate(points.data(), 2 * count).log_densities;
    for (std::size_t k = 0; k < 2 * count; ++k) points[k * dimension + axis] = elsewhere;
    for (const std::size_t side : {std::size_t{0}, count}) {
      const double* pair = &values[std::isfinite(values[side + 1]) ? side : side + 2];
      if (std::isfinite(pair[1]) && pair[1] > pair[0] - least_fall) {
        refuse_improper(attribution, axis, "has infinite mass towards an end of its range");
      }
    }
  }
}

Fit draw_by_nuts(DrawnModel& drawn, const std::vector<Variable>& variables, SampleOptions options) {
  constexpr double runaway = 1e7;
  Graph log_prior = drawn.attribution().prior_density();
  require_falling_tails(drawn.attribution(), log_prior, drawn.device);
  options.device = drawn.device;
  options.seed = drawn.seed;
  for (const Variable& variable : variables) options.keep.push_back(variable.name);
  SampleResult run = sample(drawn.model().with_log_density(std::move(log_prior)), options);
  if (!run.verdict.converged && !run.positions.empty()) {
    const DrawTable columns = run.positions.read_ahead();
    std::vector<double> reach(columns.width());
    for (std::size_t i = 0; i < reach.size(); ++i) {
      for (const double x : columns.column(i)) reach[i] = std::max(reach[i], std::abs(x));
    }
    const auto farthest = std::ranges::max_element(reach);
    if (*farthest > runaway)
      refuse_improper(drawn.attribution(), farthest - reach.begin(), "drifts without limit");
  }
  drawn.points = run.positions;
  return {std::move(run), drawn.labels, true};
}

}  // namespace

Fit draw_prior_variables(DrawnModel& drawn, const std::vector<Variable>& variables, int draws,
                         const SampleOptions& nuts, const std::filesystem::path& output,
                         const Notify& notify) {
  stan::require_proper_prior(drawn.attribution());
  const std::optional<Graph> ancestral = stan::trace_ancestral_draw(drawn.attribution());
  std::optional<DrawTable> points =
      ancestral ? draw_ancestrally(*ancestral, drawn, draws, notify) : std::nullopt;
  if (!points) return draw_by_nuts(drawn, variables, nuts);
  drawn.points = std::move(*points);
  return {SampleResult{drawn.outputs(variables, output)}, drawn.labels};
}

PriorDraws draw_prior(const PriorJob& job, const Notify& notify) {
  if (job.draws < fewest_draws || job.draws > most_draws) {
    throw UserError(fmt::format("{} is {}, but must be from {} to {}", option_name("draws"), job.draws,
                                fewest_draws, most_draws));
  }
  const std::shared_ptr<DrawnModel> drawn = open_model(job, notify);
  drawn->draws_forwards = true;
  PriorDraws result{drawn, draw_prior_variables(*drawn, drawn->model().output_variables(), job.draws,
                                                {.ess = static_cast<double>(job.draws)}, job.output, notify)};
  result.fit.seed = drawn->seed;
  try {
    if (!drawn->attribution().observations().empty()) result.predictive = drawn->predictive_draws();
  } catch (const UserError& error) {
    notify(fmt::format("there are no prior predictive draws:\n{}", error.what()));
  }
  return result;
}

PriorResult summarize_prior(const PriorJob& job, const Notify& notify) {
  check_interval_mass(job.mass);
  std::optional<OutputFiles> output;
  if (!job.output.empty())
    output.emplace("the prior's draws", std::vector{job.output}, input_files(job.model));
  require_netcdf_name(job.output);
  PriorDraws draws = draw_prior(job, notify);
  if (output) {
    output->write([&](std::size_t, const std::filesystem::path& path) {
      ArvizGroups file = start_results_file(path, *draws.model, draws.predictive.get());
      file.add("prior", draws.fit.run, draws.fit.labels);
      if (draws.predictive) file.add("prior_predictive", *draws.predictive);
      file.close();
    });
  }
  return {std::move(draws.fit), draws.predictive
                                    ? summarize_predictions(*draws.predictive, nullptr, job.mass, notify)
                                    : Predictions()};
}

}  // namespace warpfrog
