#include "host/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>
#include <system_error>

#include "host/analysis/fit_names.hpp"
#include "host/analysis/summarize_files.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/formats/output_files.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"
#include "host/report/true_values.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace report {
namespace {

namespace fs = std::filesystem;

// Later fits get only a verdict and a place in the comparison, which keeps the page under 10 MB.
constexpr std::size_t most_detailed_fits = 6;

struct Input {
  fs::path path;  // names the fit unless it has a label
  std::string label;
  std::vector<fs::path> files;
};

// A pipe can be read only once, so it is assumed to hold one chain.
bool is_one_chain(const fs::path& csv) {
  return !fs::is_regular_file(csv) || read_fits({csv}).run.chains == 1;
}

std::vector<Input> inputs_of(const ReportJob& job) {
  if (job.fits.empty()) throw UserError("there is no fit to report on");
  std::vector<std::string> labels = job.labels;
  labels.resize(job.fits.size());
  if (job.join) return {{job.fits[0], labels[0], with_folders_opened(job.fits)}};
  const auto is_csv = [](const fs::path& path) { return !fs::is_directory(path) && !is_netcdf(path); };
  const bool are_chains =
      std::ranges::count_if(job.fits, is_csv) > 1 && is_one_chain(*std::ranges::find_if(job.fits, is_csv));
  std::vector<Input> inputs;
  std::optional<std::size_t> of_chains;
  for (const fs::path& path : job.fits) {
    const bool is_chain = are_chains && labels[&path - job.fits.data()].empty() && is_csv(path);
    if (is_chain && of_chains) {
      inputs[*of_chains].files.push_back(path);
      continue;
    }
    if (is_chain) of_chains = inputs.size();
    inputs.push_back({path, labels[&path - job.fits.data()], with_folders_opened({path})});
  }
  return inputs;
}

// "L[1" and "2]" are one name that was split at its comma.
std::vector<std::string> rejoined(const std::vector<std::string>& names) {
  std::vector<std::string> whole;
  for (const std::string& name : names) {
    const bool is_open =
        !whole.empty() && std::ranges::count(whole.back(), '[') > std::ranges::count(whole.back(), ']');
    (is_open ? whole.back().append(",") : whole.emplace_back()).append(trimmed(name));
  }
  return whole;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words)
    text += (text.empty() ? "" : &word == &words.back() ? " and " : ", ") + word;
  return text;
}

// Takes one fit at a time, and keeps only what the page and the comparison need of it.
class Reporter {
 public:
  Reporter(const ReportJob& job, const std::vector<Input>& inputs)
      : job_(job),
        only_(rejoined(job.only)),
        truth_(job.truth, job.true_values),
        comparison_{.ignore_names = job.ignore_names} {
    for (const Input& input : inputs) comparison_.fits.push_back(input.path);
    for (const Input& input : inputs) names_.push_back(input.label);
    names_ = fit_names(comparison_.fits, names_);
    if (!job.labels.empty()) comparison_.fits.assign(names_.begin(), names_.end());
    for (const Input& input : inputs) add_fit(input);
  }

  std::string page(ReportResult& result, const Notify& notify) {
    require_options_used(notify);
    if (has_several()) sections_.insert(sections_.begin(), comparison_section());
    result.fits = fits_;
    for (const Section& section : sections_) {
      result.plots.insert(result.plots.end(), section.plots.begin(), section.plots.end());
      for (const std::string& omission : section.omissions)
        result.omissions.push_back(section.owner.empty() ? omission : section.owner + ": " + omission);
    }
    std::vector<std::string> titles;
    for (const std::string& name : names_) titles.push_back(shortened(name));
    return page_html(titles.size() > 4 ? counted(titles.size(), "fit") : joined(titles), verdicts_,
                     sections_);
  }

 private:
  bool has_several() const { return names_.size() > 1; }

  Section new_section(const std::string& id, const std::string& title, const std::string& menu_name) const {
    const std::string& fit = fits_.back().name;
    if (!has_several()) return {id, menu_name, title};
    return {id, id == "summary" ? shortened(fit) : "", shortened(fit) + ": " + lower_case(title),
            fmt::format("fit{}-", fits_.size()), fit};
  }

  void add_fit(const Input& input) {
    Posterior posterior{names_[fits_.size()], input.files,
                        summarize_files({.files = input.files, .hdi_mass = job_.hdi_mass}), job_.hdi_mass};
    // The draws are held in memory if they fit, because plots read the same columns repeatedly.
    DrawTable& values = posterior.fit.run.values;
    if (values.size() <= values.block()) values = values.held();
    posterior.elements = chosen_elements(posterior.fit, only_, found_);
    posterior.is_chosen = !only_.empty();
    truth_.mark(posterior);
    fits_.push_back({posterior.name, posterior.fit.run.verdict});
    Judgement& verdict = verdicts_.emplace_back(judgement_of(posterior));
    if (has_several()) verdict.headline = fmt::format("{} — {}", shortened(posterior.name), verdict.headline);
    samples_.emplace_back();
    Section summary = new_section("summary", "Posterior", "Posterior");
    const bool is_detailed = fits_.size() <= most_detailed_fits;
    std::vector<Section> of_model = model_sections(posterior, verdict, is_detailed);
    if (!is_detailed) {
      summary.omit("plots", fmt::format("only the first {} fits have their own", most_detailed_fits));
      return sections_.push_back(summary);
    }
    Section chains = new_section("chains", "Chains", "Chains"),
            joint = new_section("joint", "Parameters together", "Joint");
    add_summary(summary, posterior);
    add_chains(chains, posterior);
    add_joint(joint, posterior);
    sections_.insert(sections_.end(), {summary, chains, joint});
    sections_.insert(sections_.end(), of_model.begin(), of_model.end());
  }

  std::vector<Section> model_sections(const Posterior& posterior, Judgement& verdict, bool wants_prior) {
    Section prior = new_section("prior", "Prior", "Prior"),
            checks = new_section("checks", "Predictive checks", "Predictive checks");
    Section scores = new_section("loo", "Leave-one-out cross-validation", "Cross-validation");
    std::unique_ptr<Evidence> opened;
    const auto evidence = [&]() -> Evidence& {
      return *(opened ? opened : opened = open_evidence(posterior, job_));
    };
    std::optional<LooResult> loo;
    scores.attempt("Pareto k",
                   [&] { add_loo(scores, posterior, loo.emplace(evidence().cross_validation())); });
    has_likelihood_ |= loo.has_value();
    if (!loo) likelihood_fault_ = scores.omissions[0];
    checks.attempt("predictive checks",
                   [&] { add_outcomes(checks, evidence(), loo ? &*loo : nullptr, verdict); });
    if (wants_prior) prior.attempt("plot of the prior", [&] { add_prior(prior, posterior, evidence()); });
    if (const std::size_t high = loo ? loo->totals.k_above() : 0; high > 0) {
      verdict.findings.push_back(
          fmt::format("Pareto k is high for {} of {}, so cross-validation is not reliable there.", high,
                      counted(loo->pointwise.size(), "observation")));
    }
    if (loo && has_several()) loos_.push_back(std::move(*loo));
    return {prior, checks, scores};
  }

  void add_outcomes(Section& section, Evidence& evidence, const LooResult* loo, Judgement& verdict) {
    const Outcomes outcomes = evidence.outcomes();
    std::string remarks = fmt::format("The checks use {} replicates of the data.",
                                      with_commas(static_cast<double>(outcomes.variables[0].draws)));
    for (const std::string& remark : outcomes.remarks) remarks += " " + remark;
    section.note(remarks);
    for (const Outcome& outcome : outcomes.variables) {
      const std::string name = shortened(outcome.check.name);
      if (const std::vector<std::string> missed = add_checks(section, outcome, loo); !missed.empty())
        verdict.findings.push_back(fmt::format(
            "The model does not reproduce the {} of {}: see the predictive checks.", joined(missed), name));
      add_predictions(section, outcome, predictor_for(evidence.data, outcomes, outcome));
      samples_.back().push_back(
          {outcome.check.name, finite_sample(outcome.observed), finite_sample(outcome.replicates)});
    }
  }

  Predictor predictor_for(const LabelledData& data, const Outcomes& outcomes, const Outcome& outcome) {
    if (job_.predictor.empty()) return best_predictor(data, outcomes, outcome);
    if (std::optional<Predictor> named = named_predictor(data, outcome, job_.predictor)) {
      has_found_predictor_ = true;
      return std::move(*named);
    }
    other_predictors_ = predictor_names(data, outcome);
    return best_predictor(data, outcomes, outcome);
  }

  // An option need suit only one of several fits.
  void require_options_used(const Notify& notify) const {
    for (const std::string& name : only_) {
      if (std::ranges::count(found_, name) == 0)
        throw UserError(
            fmt::format("{}: there is no variable {} among the draws", option_name("only"), excerpt(name)));
    }
    truth_.require_used(notify);
    if (!has_likelihood_ && (!job_.names.observed.empty() || !job_.names.log_lik.empty()))
      throw UserError(likelihood_fault_.substr(likelihood_fault_.find(": ") + 2));
    if (job_.predictor.empty() || has_found_predictor_) return;
    if (other_predictors_) refuse_predictor(job_.predictor, *other_predictors_);
    notify(option_name("predictor") + " is not used, because there are no predictions");
  }

  Section comparison_section() {
    Section section{"comparison", "Comparison", "Comparison"};
    section.attempt("comparison", [&] {
      if (loos_.size() < fits_.size()) throw UserError("it needs the cross-validation of every fit");
      const Comparison comparison =
          compare_results(comparison_, names_, [&](std::size_t fit) { return loos_[fit]; });
      add_comparison(section, comparison, samples_);
      const bool is_sound = std::ranges::all_of(verdicts_, &Judgement::is_good);
      verdicts_.push_back({is_sound, ranking_text(comparison),
                           is_sound ? "This is by leave-one-out cross-validation."
                                    : "Do not trust this until every fit has converged."});
    });
    return section;
  }

  const ReportJob& job_;
  std::vector<std::string> only_, found_, names_;
  TrueValues truth_;
  CompareJob comparison_;
  bool has_likelihood_ = false;
  std::string likelihood_fault_;
  bool has_found_predictor_ = false;
  std::optional<std::vector<std::string>> other_predictors_;
  std::vector<ReportedFit> fits_;
  std::vector<Judgement> verdicts_;
  std::vector<Section> sections_;
  std::vector<LooResult> loos_;
  std::vector<std::vector<PredictiveSample>> samples_;
};

}  // namespace
}  // namespace report

ReportResult write_report(const ReportJob& job, const Notify& notify) {
  const std::vector<report::Input> inputs = report::inputs_of(job);
  std::vector<std::filesystem::path> read(job.truth.begin(), job.truth.end());
  for (const report::Input& input : inputs) read.insert(read.end(), input.files.begin(), input.files.end());
  // Catches `report -o a.nc b.nc`, where the name of the page was forgotten.
  if (lower_case(job.output.extension().string()) == ".nc" ||
      lower_case(job.output.extension().string()) == ".csv")
    throw UserError(fmt::format("{} is {}, but the report is a page: end its name in .html",
                                option_name("output"), job.output.string()));
  const OutputFiles output("the report", {job.output}, read);
  ReportResult result;
  result.page = spelt(report::Reporter(job, inputs).page(result, notify));
  if (is_in_memory(job.output)) return result;
  output.write([&](std::size_t, const std::filesystem::path& path) {
    std::ofstream file(path, std::ios::binary);
    file << result.page;
    file.close();
    if (!file)
      throw std::system_error(errno, std::generic_category(),
                              "cannot write the report to " + job.output.string());
  });
  return result;
}

}  // namespace warpfrog
