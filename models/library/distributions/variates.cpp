#include "models/library/distributions/variates.hpp"

#include <numeric>
#include <vector>

#include "kernels/random/discrete.hpp"
#include "models/library/distributions/kernel_call.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view continuous_header = "kernels/random/continuous.hpp";
constexpr std::string_view discrete_header = "kernels/random/discrete.hpp";
// Costs are in multiply-adds, for Primitive::cost.
constexpr int draw_cost = 400;
constexpr int uniform_cost = 70;

}  // namespace

#define WF_DRAW(name, header, ...)                                                 \
  WF_CALL_SCALAR(name, header, draw_cost, nullptr, source_->seed, source_->stream, \
                 source_->next_call() __VA_OPT__(, ) __VA_ARGS__)

Variates::Variates(Arguments arguments) : source_(arguments.random) {
  if (source_ == nullptr) {
    throw UserError("random numbers can be drawn only in transformed data and generated quantities");
  }
}

Real Variates::uniform() {
  return WF_CALL_LANES(draw_uniform, continuous_header, uniform_cost, nullptr, source_->seed, source_->stream,
                       source_->next_call());
}

Real Variates::normal() { return WF_DRAW(draw_normal, continuous_header); }
Real Variates::exponential() { return -log(uniform()); }
Real Variates::logistic() { return logit(uniform()); }
Real Variates::log_gamma(Real shape) { return WF_DRAW(draw_log_gamma, continuous_header, shape); }
Real Variates::gamma(Real shape) { return exp(log_gamma(shape)); }
Real Variates::chi_square(Real degrees) { return 2 * gamma(0.5 * degrees); }

Real Variates::beta_logit(Real a, Real b) {
  const Real first = log_gamma(a);
  return first - log_gamma(b);
}

Real Variates::von_mises(Real kappa) { return WF_DRAW(draw_von_mises, continuous_header, kappa); }
Real Variates::poisson(Real rate) { return WF_DRAW(draw_poisson, discrete_header, rate); }
Real Variates::binomial(Real trials, Real chance) {
  return WF_DRAW(draw_binomial, discrete_header, trials, chance);
}

Real Variates::hypergeometric(Real draws, Real good, Real bad) {
  return WF_DRAW(draw_hypergeometric, discrete_header, draws, good, bad);
}

Real Variates::category(std::span<const Real> weights) {
  std::vector<Real> passed(weights.size());
  std::partial_sum(weights.begin(), weights.end(), passed.begin());
  const Real point = uniform() * passed.back();
  for (Real& cumulative : passed) cumulative = cumulative < point;
  passed.back() = 1;
  return sum(passed);
}

}  // namespace warpfrog
