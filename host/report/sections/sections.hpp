// Each of these adds tables and plots to a section of the page.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/compare.hpp"
#include "host/report/evidence.hpp"
#include "host/report/page.hpp"
#include "host/report/predictors.hpp"

namespace warpfrog::report {

Judgement judgement_of(const Posterior& posterior);

// The summary table, densities and a forest plot.
void add_summary(Section& section, const Posterior& posterior);

// Traces, ranks, autocorrelation, ESS and energy.
void add_chains(Section& section, const Posterior& posterior);

// The corner plot and parallel coordinates.
void add_joint(Section& section, const Posterior& posterior);

void add_prior(Section& section, const Posterior& posterior, Evidence& evidence);

// Plots replicates against the data, with p-values. `loo` may be null. Returns the statistics that fail.
std::vector<std::string> add_checks(Section& section, const Outcome& outcome, const LooResult* loo);

// Predicted against observed, and the band along a predictor.
void add_predictions(Section& section, const Outcome& outcome, const Predictor& predictor);

void add_loo(Section& section, const Posterior& posterior, const LooResult& loo);

// Which fit predicts best, and whether clearly so.
std::string ranking_text(const Comparison& comparison);

// A sample of one observed variable, and of a fit's replicates of it.
struct PredictiveSample {
  std::string name;
  std::vector<double> observed;
  std::vector<double> replicated;
};

// `samples` has each fit's samples, in the order in which the fits were given.
void add_comparison(Section& section, const Comparison& comparison,
                    const std::vector<std::vector<PredictiveSample>>& samples);

}  // namespace warpfrog::report
