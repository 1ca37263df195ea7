// The drift-diffusion model of the time to a decision, for responses at the upper boundary.
#include "kernels/math/wiener.hpp"

#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/kernel_call.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view header = "kernels/math/wiener.hpp";
constexpr int cost = 100000;

// The values match the kernel's numbering.
enum Part { before = -1, density = 0, after = 1 };

Real integral_partial(int i, const Real* x, Real /*result*/) {
  return WF_CALL_SCALAR(log_wiener_slope, header, cost, no_derivative, x[0], x[1], x[2], x[3], x[4], x[5],
                        x[6], Real(i));
}

bool is_absent(Real range) { return range.is_known() && range.value() == 0; }

// The units put the boundaries 1 apart. A density that needs no integral is traced, to run on SIMD lanes.
template <Part part>
Real log_probability(Real y, Real alpha, Real tau, Real beta, Real delta, Real delta_sd, Real beta_range,
                     Real tau_range) {
  require_value(y > tau, "the outcome", y, "greater than the non-decision time");
  const Real clock = inv(square(alpha));
  const Real u = (y - tau) * clock;
  const Real gap = 1 - beta;
  const Real drift = alpha * delta;
  const Real drift_sd = alpha * delta_sd;
  const Real log_jacobian = part == density ? -2 * log(alpha) : 0;
  if (part == density && is_absent(beta_range) && is_absent(tau_range)) {
    return select(u < math::late_passage, math::log_early_passage(u, gap), math::log_late_passage(u, gap)) +
           math::log_drift_factor(u, gap, drift, drift_sd) + log_jacobian;
  }
  require_value(beta_range < 2 * fmin(beta, gap), "the range of the bias", beta_range,
                "small enough to keep the bias between 0 and 1");
  return log_jacobian + WF_CALL_SCALAR(log_wiener, header, cost, integral_partial, gap, drift, drift_sd,
                                       beta_range, u, tau_range * clock, Real(part));
}

// Adds the overload that takes the first `given` of the outcome and the seven parameters; the rest are 0. It
// may take one more argument, the precision of Stan's derivatives, which is ignored.
void add_form(Library& library, const char* name, Formula<Real, Real> formula, int given,
              bool takes_precision) {
  using domains::finite_non_negative;
  const Univariate distribution{
      .name = name,
      .outcome = domains::positive,
      .parameters = {{"the boundary separation", domains::positive},
                     {"the non-decision time", finite_non_negative},
                     {"the bias", domains::proportion},
                     {"the drift rate", domains::finite},
                     {"the standard deviation of the drift rate", finite_non_negative},
                     {"the range of the bias", finite_non_negative},
                     {"the range of the non-decision time", finite_non_negative}},
      .log_density = std::move(formula)};
  std::string start = "real(reals";
  for (int k = 1; k < given; ++k) start += ", reals";
  library.add(name, start + (takes_precision ? "); " + start + ", real)" : ")"),
              [distribution, given](Arguments x) {
                std::vector<Value> arguments(x.begin(), x.begin() + given);
                arguments.resize(distribution.parameters.size() + 1);
                return log_density(distribution, arguments);
              });
}

}  // namespace

void add_wiener(Library& library) {
  for (const int given : {5, 6, 8})
    add_form(library, "wiener_lpdf", log_probability<density>, given, given > 5);
  for (const int given : {5, 8}) {
    add_form(library, "wiener_lcdf_unnorm", log_probability<before>, given, true);
    add_form(library, "wiener_lccdf_unnorm", log_probability<after>, given, true);
  }
}

}  // namespace warpfrog
