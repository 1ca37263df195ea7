#include "diagnostics/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/math/normal.hpp"

namespace warpfrog::diagnostics {
namespace {

// The chance of a false alarm from each kind of test, over all variables. It is well below the 2% allowed to
// the whole verdict, because autocorrelation times are estimates and the means of short chains have heavier
// tails than a normal.
constexpr double false_alarm_rate = 1e-3;

constexpr double harmless_variance = 0.02;  // between-chain over within-chain variance: an R-hat of 1.01
constexpr double harmless_offset = 0.5;
constexpr double harmless_drift = 0.03;

// Healthy NUTS chains sometimes linger in a tail for about three draws at 2.5 sd, which shifts the mean of a
// short chain.
constexpr double harmless_excursion = 7.5;

// The quantile of chi-squared over its degrees of freedom, by Wilson and Hilferty's cube.
double reduced_chi_squared(double degrees, double sigmas) {
  const double variance = 2 / (9 * degrees);
  return std::pow(1 - variance + sigmas * std::sqrt(variance), 3);
}

}  // namespace

Calibration::Calibration(std::size_t variables, std::size_t chains, std::size_t draws)
    : chains_(static_cast<double>(chains)), half_length_(std::floor(static_cast<double>(draws) / 2)) {
  const double rate = false_alarm_rate / (2 * static_cast<double>(variables));  // for location and for scale
  variance_ratio_ = reduced_chi_squared(2 * chains_ - 1, -math::normal_quantile(rate));
  outlier_sigmas_ = -math::normal_quantile(rate / (2 * chains_));
  drift_sigmas_ = -math::normal_quantile(rate / 2);
}

// An autocorrelation time below 1, as of an antithetic chain, counts as 1: near zero it is too noisy.
double Calibration::variance_of_half_mean(const Agreement& agreement) const {
  return std::fmax(agreement.autocorrelation_time, 1) / half_length_;
}

double Calibration::rhat_limit(const Agreement& agreement) const {
  return std::sqrt(1 - 1 / half_length_ + variance_ratio_ * variance_of_half_mean(agreement) +
                   harmless_variance);
}

double Calibration::outlier_limit(const Agreement& agreement) const {
  return outlier_sigmas_ * std::sqrt(variance_of_half_mean(agreement) / 2) + harmless_offset +
         harmless_excursion / (2 * half_length_);
}

double Calibration::drift_limit(const Agreement& agreement) const {
  return drift_sigmas_ * std::sqrt(2 * variance_of_half_mean(agreement) / chains_) + harmless_drift;
}

}  // namespace warpfrog::diagnostics
