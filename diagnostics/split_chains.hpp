#pragma once

#include <cstddef>
#include <vector>

namespace warpfrog::diagnostics {

// R-hat and ESS of one series, from the moments of its half-chains. It takes autocovariances one lag at a
// time, and says when Geyer's (1992) initial sequence has ended.
class SplitChains {
 public:
  void start(std::size_t halves, std::size_t length, double variance_of_means);

  // Takes the products of centred draws at the next lag, summed over draws and half-chains.
  void add_lag(double products);
  bool complete() const;

  double within_variance() const;
  double rhat() const;
  double ess() const;

  // Caps the ESS of chains that depend on each other. `means` describes their average at each draw, whose
  // autocovariances hold every covariance between two of them (Goodman and Weare 2010, section 3).
  void limit_ess(const SplitChains& means);

  // Returns the autocorrelation time as estimated from inside the half-chains alone. Unlike the ESS, it makes
  // no use of the variance between chains, so the two can be compared.
  double within_autocorrelation_time() const;

 private:
  double variance() const { return autocovariances_[0] + variance_of_means_; }
  double autocorrelation(std::size_t lag) const;
  double pair_sum(std::size_t even_lag) const;

  double halves_ = 0;
  double length_ = 0;
  double variance_of_means_ = 0;
  double ess_limit_ = 0;
  std::vector<double> autocovariances_;
};

}  // namespace warpfrog::diagnostics
