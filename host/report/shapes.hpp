// Reduces many numbers to the few that a plot draws.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/report/chart.hpp"

namespace warpfrog::report {

using Values = std::span<const double>;

// A sequence that spreads evenly from 0 to 1 and has no period. `kind` picks one of two unrelated ones.
double scatter(std::size_t index, int kind = 0);

// Up to `most` rising indexes below `count`, one from each equal part. They do not lock onto a period.
std::vector<std::size_t> spread_indexes(std::size_t count, std::size_t most);

// Takes a sample of up to `most` values, and returns the finite ones.
std::vector<double> finite_sample(Values values, std::size_t most = 20000);

// Returns quantiles of `finite_sample(values)`, for rising probabilities. They are NaN if it is empty.
std::vector<double> sample_quantiles(Values values, const std::vector<double>& probabilities);

// Returns the range of `finite_sample(values)`, without far outliers.
Range bulk_range(Values values);

// Whether the values are positive and span a factor of ten, and are skewed too unless small ones matter.
bool suits_logarithm(Values values, bool small_ones_matter = false);
std::vector<double> logarithms(Values values);

// Returns the range of the values if they are integers, few enough for a bar at each. Otherwise it is empty.
Range whole_range(Values values);

// Where to draw the distributions of some data and of its replicates.
struct Extent {
  Range range;
  bool is_whole;  // whether `whole_range` applies
};
Extent extent_of(Values observed, Values replicated);

// Returns the `kernel_density` of `finite_sample(values)`. It is empty for a constant.
Curve density_curve(Values values);

// Densities of several samples compare only if they are smoothed alike.
class Smoother {
 public:
  // The bandwidth is chosen for the sample `model`, which must have a finite value.
  Smoother(Range range, Values model);
  Curve density(Values values) const;

 private:
  Range range_;
  double bandwidth_;
};

// Equal bins.
struct Bins {
  Range range;
  std::size_t count;

  // Makes a bin for each integer of the range.
  static Bins of_integers(Range range);
  // Adjusts the bins to values on a lattice, such as means of counts, so that each has equally many points.
  Bins fitted_to_lattice(Values values) const;
  double width() const { return range.width() / static_cast<double>(count); }
  // Returns the centre of each bin, and the share of the finite values in it.
  Curve shares(Values values) const;
};

// A bar of this width from 0 to each point.
void add_bars(Layer& boxes, const Curve& tops, double width);

// Adds the contours that enclose these shares of the pairs, as one line with gaps. Collinear pairs get none.
void add_contours(Layer& line, Values x, Values y, const std::vector<double>& masses);

// Returns NaN if either sample is constant.
double correlation(Values x, Values y);

}  // namespace warpfrog::report
