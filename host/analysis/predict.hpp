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
  // An interval for each outcome's mean given the parameters. It is empty if no formula gives the means.
  std::vector<Interval> means;
};

// `means` may be null. Notifies of draws that failed.
Predictions summarize_predictions(Pointwise& draws, Pointwise* means, double mass, const Notify& notify);

struct PredictJob {
  std::vector<std::filesystem::path> fits;
  // A weight for each fit. If this is empty, the fits' stacking weights are used.
  std::vector<double> weights;
  // New data, and a new program for generated quantities. Both may be empty.
  ModelFiles changes;
  // Computes generated quantities instead of drawing observations. A new program implies this.
  bool generate = false;
  PointwiseOptions options;
  double mass = 0.9;
  std::filesystem::path output;
};

struct PredictResult {
  std::size_t draws = 0;
  // The weights are in the order of the fits, and add up to 1.
  std::vector<double> weights;
  Predictions predictions;
  std::optional<Fit> generated;
};

PredictResult predict(const PredictJob& job, const Notify& notify);

}  // namespace warpfrog
