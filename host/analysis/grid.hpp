// The `grid` command as a function: the posterior at evenly spaced values of up to three parameters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"

namespace warpfrog {

struct GridOptions {
  std::vector<std::string> ranges;  // NAME=LOW:HIGH or NAME=LOW:HIGH:POINTS
  std::optional<int> points;        // along each real axis
  std::string device = "auto";
};

struct GridAxis {
  std::string name;
  bool is_integer = false;
  std::vector<double> values = {};
  std::vector<double> probabilities = {};  // marginal

  double mean() const;
  double sd() const;
  // The first value at which the probabilities add up to `share`.
  double quantile(double share) const;
};

// Points are in the order of the axes, with the last running fastest.
struct PosteriorGrid {
  std::vector<GridAxis> axes;
  std::vector<double> log_densities;  // of the parameters as declared, not normalised; -infinity if rejected
  std::vector<double> probabilities;  // they sum to 1
  std::vector<std::string> warnings;

  std::vector<double> point(std::size_t index) const;
  std::vector<double> mode() const;
  // Returns the point's probability divided by the volume of a cell.
  double density(std::size_t index) const;
};

PosteriorGrid evaluate_grid(const Model& model, const GridOptions& options);

struct GridJob {
  ModelFiles model;
  GridOptions options;
  std::uint32_t seed = 0;
  std::filesystem::path output;  // CSV, unless it is empty
};

PosteriorGrid run_grid(const GridJob& job, const Notify& notify);

}  // namespace warpfrog
