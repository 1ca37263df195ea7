// The `predict` command as a function.
#pragma once

#include "host/analysis/intervals.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"

namespace warpfrog {

struct Predictions {
  std::vector<Observation> elements;
  std::vector<SourceLine> lines;
  double mass = 0;
  std::vector<Interval> outcomes;
  // Of each outcome's mean given the parameters. Empty where no formula gives that.
  std::vector<Interval> means;
};

// `means` may be null. Notifies of draws that failed.
Predictions summarize_predictions(Pointwise& draws, Pointwise* means, double mass, const Notify& notify);

struct PredictJob {
  std::vector<std::filesystem::path> fits;
  // One for each fit. If empty, their stacking weights.
  std::vector<double> weights;
  // New data, and a new program for generated quantities. Both may be empty.
  ModelFiles changes;
  // The generated quantities, in place of the observations. A new program implies it.
  bool generate = false;
  PointwiseOptions options;
  double mass = 0.9;
  std::filesystem::path output;
};

struct PredictResult {
  std::size_t draws = 0;
  // In the order of the fits, and adding up to 1.
  std::vector<double> weights;
  Predictions predictions;
  std::optional<Fit> generated;
};

PredictResult predict(const PredictJob& job, const Notify& notify);

}  // namespace warpfrog
