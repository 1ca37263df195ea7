#include "diagnostics/split_chains.hpp"

#include <algorithm>
#include <cmath>

#include "diagnostics/summary.hpp"

namespace warpfrog::diagnostics {

void SplitChains::start(std::size_t halves, std::size_t length, double variance_of_means) {
  halves_ = static_cast<double>(halves);
  length_ = static_cast<double>(length);
  variance_of_means_ = variance_of_means;
  ess_limit_ = HUGE_VAL;
  autocovariances_.clear();
}

void SplitChains::add_lag(double products) { autocovariances_.push_back(products / (halves_ * length_)); }

bool SplitChains::complete() const {
  const std::size_t lags = autocovariances_.size();
  if (lags == 0 || lags % 2 != 0) return false;
  return static_cast<double>(lags) + 3 >= length_ || !(pair_sum(lags - 2) > 0);
}

double SplitChains::within_variance() const { return autocovariances_[0] * length_ / (length_ - 1); }

double SplitChains::rhat() const {
  return std::sqrt(variance_of_means_ / within_variance() + (length_ - 1) / length_);
}

// Vehtari et al. (2021), equation 10.
double SplitChains::autocorrelation(std::size_t lag) const {
  if (lag == 0) return 1;
  return 1 - (within_variance() - autocovariances_[lag]) / variance();
}

double SplitChains::pair_sum(std::size_t even_lag) const {
  return autocorrelation(even_lag) + autocorrelation(even_lag + 1);
}

double SplitChains::ess() const {
  if (length_ < 3 || std::isnan(pair_sum(0))) return undefined;
  const std::size_t last = autocovariances_.size() - 2;
  double total = last == 0 ? 1 : 0;  // `posterior` counts lag 0 even when it keeps no pair
  double monotone = HUGE_VAL;
  for (std::size_t lag = 0; lag < last; lag += 2) {
    monotone = std::min(monotone, pair_sum(lag));
    total += monotone;
  }
  // The even half of the pair that ends the sequence steadies the estimate for antithetic chains.
  const double remainder = pair_sum(last) >= 0 ? autocorrelation(last) : std::max(autocorrelation(last), 0.0);
  const double size = halves_ * length_;
  return std::fmin(size / std::max(2 * total - 1 + remainder, 1 / std::log10(size)), ess_limit_);
}

void SplitChains::limit_ess(const SplitChains& means) {
  ess_limit_ = means.ess() * variance() / means.variance();
}

// Centring a half-chain of n draws lowers its autocovariance at lag t by about (1 - t/n) v, where v is the
// variance of its mean. Over a window of lags that holds all the correlation, the true autocovariances sum to
// n v, which is an equation for v.
double SplitChains::within_autocorrelation_time() const {
  double total = -autocovariances_[0];
  double weight = -1;
  double variance_of_mean = 0;
  for (std::size_t lag = 0; lag < autocovariances_.size(); lag += 2) {
    const auto t = static_cast<double>(lag);
    const double pair = autocovariances_[lag] + autocovariances_[lag + 1];
    const double pair_weight = 2 - (2 * t + 1) / length_;
    if (lag > 0 && (3 * t > length_ || pair + pair_weight * variance_of_mean <= 0)) break;
    total += 2 * pair;
    weight += 2 * pair_weight;
    variance_of_mean = total / (length_ - weight);
  }
  return length_ * variance_of_mean / within_variance();
}

}  // namespace warpfrog::diagnostics
