#include "host/report/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/analysis/blocks.hpp"
#include "host/analysis/open_fit.hpp"
#include "host/analysis/prior.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/report/shapes.hpp"
#include "models/stan/observed/prior.hpp"

namespace warpfrog::report {
namespace {

// Chooses how many draws to take, given how many numbers each one needs.
struct Budget {
  std::size_t numbers;
  std::size_t fewest_draws;
  std::size_t most_draws;

  std::size_t draws(std::size_t each) const {
    return std::clamp(numbers / std::max<std::size_t>(each, 1), fewest_draws, most_draws);
  }
};

constexpr Budget loo_budget{30'000'000, 100, 100'000};
constexpr Budget replicate_budget{5'000'000, 50, 10'000};
constexpr Budget prior_budget{4'000'000, 500, 4'000};
constexpr std::size_t most_outcomes = 3;

// Some draws of another source, as one chain.
class Thinned final : public Pointwise {
 public:
  Thinned(std::unique_ptr<Pointwise> all, std::size_t most)
      : all_(std::move(all)), rows_(spread_indexes(all_->chains * all_->draws, most)) {
    observations = all_->observations;
    chains = 1;
    draws = rows_.size();
  }

  void compute(std::size_t first, std::size_t count, std::span<double> block) override {
    const std::size_t rows = all_->chains * all_->draws, step = block_length(*all_);
    std::vector<double> part;
    double* kept = block.data();
    for (std::size_t done = 0; done < count; done += step) {
      const std::size_t length = std::min(step, count - done);
      part.resize(length * rows);
      all_->compute(first + done, length, part);
      for (std::size_t k = 0; k < length; ++k) {
        for (const std::size_t row : rows_) *kept++ = part[k * rows + row];
      }
    }
  }

 private:
  std::unique_ptr<Pointwise> all_;
  std::vector<std::size_t> rows_;
};

std::unique_ptr<Pointwise> thinned(std::unique_ptr<Pointwise> source, const Budget& budget) {
  const std::size_t most = budget.draws(source->observations.size());
  if (source->chains * source->draws <= most) return source;
  return std::make_unique<Thinned>(std::move(source), most);
}

// Tries LOO with LOO-PIT first. If `predictive` fails, the predictive checks will report why.
LooResult cross_validate_with_pit(LooSources sources, const Posterior& posterior,
                                  const std::function<std::unique_ptr<Pointwise>()>& predictive) {
  const SampleResult& run = posterior.fit.run;
  sources.walkers = sources.log_likelihood->chains == run.chains ? run.walkers : 0;
  sources.has_failed_verdict = !run.verdict.converged;
  try {
    sources.predictive = predictive();
    if (sources.predictive) return cross_validate_draws(sources, "auto");
  } catch (const UserError&) {
    sources.predictive = nullptr;
  }
  return cross_validate_draws(sources, "auto");
}

// For each element, the outcome that it belongs to, or null.
std::vector<Outcome*> assign_elements(const Pointwise& source, Outcomes& outcomes) {
  outcomes.variables.reserve(most_outcomes);
  std::vector<Outcome*> owners(source.observations.size());
  std::set<std::string> others;
  std::size_t unknown = 0;
  for (std::size_t k = 0; k < owners.size(); ++k) {
    const Observation& element = source.observations[k];
    if (element.values.empty() || !std::isfinite(element.values[0])) {
      ++unknown;
      continue;
    }
    const auto is_its = [&](const Outcome& outcome) { return outcome.check.name == element.variable; };
    const auto found = std::ranges::find_if(outcomes.variables, is_its);
    if (found == outcomes.variables.end() && outcomes.variables.size() == most_outcomes) {
      others.insert(element.variable);
      continue;
    }
    owners[k] = found != outcomes.variables.end() ? &*found : &outcomes.variables.emplace_back();
    owners[k]->check.name = element.variable;
    owners[k]->check.elements.push_back(element);
    owners[k]->observed.push_back(element.values[0]);
  }
  if (unknown > 0)
    outcomes.remarks.push_back(fmt::format("They leave out {}.", counted(unknown, "missing observation")));
  if (!others.empty())
    outcomes.remarks.push_back(
        fmt::format("There is no room for {}.", listed({others.begin(), others.end()})));
  return owners;
}

Outcomes gather_outcomes(Pointwise& replicates, Pointwise* means) {
  Outcomes outcomes;
  const std::vector<Outcome*> owners = assign_elements(replicates, outcomes);
  if (outcomes.variables.empty()) throw UserError("there are no observed values to compare with");
  const std::size_t draws = replicates.chains * replicates.draws;
  const auto gather = [&](Pointwise& source, std::vector<double> Outcome::*member) {
    for_each_block(source, [&](std::size_t first, std::size_t count, std::span<const double> block) {
      for (std::size_t k = 0; k < count; ++k) {
        if (owners[first + k] == nullptr) continue;
        std::vector<double>& values = owners[first + k]->*member;
        values.insert(values.end(), block.data() + k * draws, block.data() + (k + 1) * draws);
      }
    });
  };
  gather(replicates, &Outcome::replicates);
  if (means != nullptr) gather(*means, &Outcome::means);
  for (Outcome& outcome : outcomes.variables) {
    outcome.draws = draws;
    outcome.check =
        check_replicates(outcome.check.elements, outcome.replicates, outcome.means, predictive_mass);
  }
  return outcomes;
}

class ModelEvidence final : public Evidence {
 public:
  ModelEvidence(const Posterior& posterior, const ReportJob& job)
      : posterior_(posterior),
        job_(job),
        drawn_(open_fit(posterior.files[0], {.observed = job.names.observed, .seed = job.seed})) {
    all_ = drawn_->points.size() <= drawn_->points.block() ? drawn_->points.held() : drawn_->points;
    data = read_stored_data(posterior.files[0]);
  }

  LooResult cross_validation() override {
    take_draws(loo_budget.draws(log_likelihood_size()));
    std::unique_ptr<Pointwise> source =
        job_.names.log_lik.empty()
            ? drawn_->log_likelihood()
            : thinned(stored_log_likelihood(posterior_.files, {{}, job_.names.log_lik}), loo_budget);
    return cross_validate_with_pit({std::move(source)}, posterior_, [&] { return drawn_->recorded_draws(); });
  }

  Outcomes outcomes() override {
    drawn_->attribution().require_observations();
    take_draws(replicate_budget.draws(drawn_->predictive().elements().size()));
    const std::unique_ptr<Pointwise> replicates = drawn_->predictive_draws();
    replicates->observations = drawn_->completed_elements();
    Outcomes outcomes = gather_outcomes(*replicates, drawn_->predictive_means().get());
    if (drawn_->predictive().has_censored())
      outcomes.remarks.emplace_back("Each censored outcome is shown as one draw from its censored range.");
    return outcomes;
  }

  PriorSample prior(const Elements& elements) override {
    constexpr int most_nuts_dimension = 500;
    // A prior may mix far worse than its posterior, so the run has a fixed length.
    const SampleOptions nuts{.chains = 16, .warmup = 300, .draws = 600, .max_depth = 8};
    stan::require_proper_prior(drawn_->attribution());
    if (drawn_->model().dimension() > most_nuts_dimension &&
        !stan::trace_ancestral_draw(drawn_->attribution()))
      throw UserError("this prior needs a long run of NUTS, which `warpfrog prior` can make");
    std::vector<Variable> variables = drawn_->model().output_variables();
    std::erase_if(variables, [&](const Variable& variable) {
      return std::ranges::none_of(
          elements, [&](const Element* one) { return variable_of(one->name) == variable.name; });
    });
    drawn_->walkers = 0;
    const int draws = static_cast<int>(prior_budget.draws(drawn_->model().dimension()));
    const Fit fit = draw_prior_variables(*drawn_, variables, draws, nuts, {}, [](const std::string&) {});
    PriorSample sample;
    if (fit.has_verdict && !fit.run.verdict.converged)
      sample.remark = "The prior is from a short run of NUTS that did not converge, so its shape is rough.";
    for (const Element* element : elements) {
      const auto found = std::ranges::find(fit.run.summary, element->name, &NamedSummary::name);
      if (found != fit.run.summary.end())
        sample.draws[element->name] = fit.run.values.column(found - fit.run.summary.begin());
    }
    return sample;
  }

 private:
  std::size_t log_likelihood_size() {
    take_draws(1);
    return job_.names.log_lik.empty() ? drawn_->log_likelihood()->observations.size() : 0;
  }

  void take_draws(std::size_t most) {
    drawn_->points = all_;
    if (all_.rows() <= most) return;
    std::vector<double> rows;
    for (const std::size_t index : spread_indexes(all_.rows(), most)) {
      const std::vector<double> row = all_.row(index);
      rows.insert(rows.end(), row.begin(), row.end());
    }
    drawn_->points = DrawTable::of_rows(std::move(rows), 1, most);
  }

  const Posterior& posterior_;
  const ReportJob& job_;
  std::shared_ptr<DrawnModel> drawn_;
  DrawTable all_;
};

class StoredEvidence final : public Evidence {
 public:
  StoredEvidence(const Posterior& posterior, const ReportJob& job)
      : posterior_(posterior),
        names_(job.names),
        is_arviz_(posterior.files.size() == 1 && is_netcdf(posterior.files[0])) {
    if (is_arviz_) data = read_stored_data(posterior.files[0]);
  }

  LooResult cross_validation() override {
    const std::string name = names_.log_lik.empty() ? "log_lik" : names_.log_lik;
    const auto is_it = [&](const Variable& variable) { return variable_of(variable.name) == name; };
    if (names_in("log_likelihood").empty() && std::ranges::none_of(posterior_.fit.run.variables, is_it))
      throw UserError(
          fmt::format("the draws come with no pointwise log-likelihood, such as {}", excerpt(name)));
    LooSources sources{thinned(stored_log_likelihood(posterior_.files, names_), loo_budget)};
    const std::vector<Observation>& observations = sources.log_likelihood->observations;
    return cross_validate_with_pit(std::move(sources), posterior_, [&] {
      return is_arviz_ ? thinned(stored_predictive(posterior_.files[0], observations), loo_budget) : nullptr;
    });
  }

  Outcomes outcomes() override {
    std::vector<Observation> variables;
    for (const std::string& name : names_in("posterior_predictive")) {
      if (data.values.contains(name) &&
          (names_.observed.empty() || std::ranges::count(names_.observed, name) > 0))
        variables.push_back({name});
    }
    if (variables.empty())
      throw UserError(
          "they need one fit with its program, or ArviZ's observed_data and posterior_predictive");
    return gather_outcomes(*thinned(stored_predictive(posterior_.files[0], variables), replicate_budget),
                           nullptr);
  }

  PriorSample prior(const Elements& elements) override {
    PriorSample sample;
    visit_group("prior", [&](const std::string&, const StoredVariable& stored) {
      const std::vector<std::string> names = element_names(stored.variable);
      for (const Element* element : elements) {
        const auto found = std::ranges::find(names, element->name);
        if (found != names.end())
          sample.draws[element->name] =
              stored_draws(posterior_.files[0], stored).column(found - names.begin());
      }
    });
    if (sample.draws.empty()) throw UserError("it needs one fit with its program, or ArviZ's group prior");
    return sample;
  }

 private:
  // Visits the variables of the group that have draws.
  void visit_group(const std::string& group,
                   const std::function<void(const std::string&, const StoredVariable&)>& visit) const {
    if (!is_arviz_) return;
    blame_file(posterior_.files[0], [&] {
      const hdf5::Handle file = open_netcdf(posterior_.files[0]);
      if (!hdf5::has_member(file, group)) return;
      for (const std::string& name : hdf5::member_names(hdf5::open(file, group))) {
        const std::optional<StoredVariable> stored = open_variable(file, group, name);
        if (stored && stored->chains * stored->draws > 0) visit(name, *stored);
      }
    });
  }

  std::vector<std::string> names_in(const std::string& group) const {
    std::vector<std::string> names;
    visit_group(group, [&](const std::string& name, const StoredVariable&) { names.push_back(name); });
    return names;
  }

  const Posterior& posterior_;
  StoredNames names_;
  bool is_arviz_;
};

}  // namespace

std::vector<double> Outcome::replicate(std::size_t draw) const {
  std::vector<double> values(observed.size());
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = replicates[k * draws + draw];
  return values;
}

std::unique_ptr<Evidence> open_evidence(const Posterior& posterior, const ReportJob& job) {
  if (posterior.files.size() == 1 && holds_model(posterior.files[0]))
    return std::make_unique<ModelEvidence>(posterior, job);
  return std::make_unique<StoredEvidence>(posterior, job);
}

}  // namespace warpfrog::report
