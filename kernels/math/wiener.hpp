// The distribution of the time u at which a diffusion first reaches a boundary `gap` away, when the opposite
// one is 1 - gap away. Its drift towards the boundary is normal across trials.
#pragma once

#include "kernels/math/dual.hpp"
#include "kernels/math/libm.hpp"
#include "kernels/math/quadrature.hpp"

namespace warpfrog::math {

WF_INLINE Dual sin(Dual x) { return {sin(x.value), cos(x.value) * x.slope}; }

// Navarro and Fuss (2009) give an early and a late series for zero drift. Each is exact to rounding on its
// side of this time, with the few terms used below.
constexpr double late_passage = 0.5;

template <class Number>
WF_FUNCTION Number log_early_passage(Number u, Number gap) {
  const Number rate = 1.0 / u;
  Number images = gap;
  for (int k = -3; k <= 3; ++k) {
    if (k != 0) images = images + (gap + 2.0 * k) * exp(-2.0 * k * (gap + k) * rate);
  }
  return log(images) - 0.5 * gap * gap * rate - 1.5 * log(u) - half_log_two_pi;
}

template <class Number>
WF_FUNCTION Number log_late_passage(Number u, Number gap) {
  const Number decay = -0.5 * pi * pi * u;
  Number waves = sin(pi * gap);
  for (int k = 2; k <= 4; ++k) waves = waves + k * exp((k * k - 1.0) * decay) * sin(k * pi * gap);
  return log(pi * waves) + decay;
}

// The log of the factor by which drift multiplies either series (Blurton, Kesselmeier and Gondan, 2017).
template <class Number>
WF_FUNCTION Number log_drift_factor(Number u, Number gap, Number drift, Number drift_sd) {
  const Number variance = drift_sd * drift_sd;
  const Number spread = 1.0 + variance * u;
  return 0.5 * ((variance * gap * gap + drift * (2.0 * gap - drift * u)) / spread - log(spread));
}

// A diffusion whose gap also varies across trials, uniformly over `gap_range`.
template <class Number>
struct Diffusion {
  Number gap;
  Number drift;
  Number drift_sd;
  Number gap_range;

  WF_OUTLINE Number density_from(Number start, Number u) const {
    const bool early = value_of(u) < late_passage;
    return exp((early ? log_early_passage(u, start) : log_late_passage(u, start)) +
               log_drift_factor(u, start, drift, drift_sd));
  }

  WF_OUTLINE Number density(Number u) const {
    if (value_of(gap_range) == 0) return density_from(gap, u);
    constexpr int coarse = 6;
    return integrate([&](double x) { return density_from(gap + (x - 0.5) * gap_range, u); }, 1, coarse);
  }

  // The integral of the density times a weight that runs straight from `first` at `from` to `last` at `to`.
  // It is taken over log time, from where the density begins to count.
  WF_OUTLINE Number mass(Number from, Number to, double first = 1, double last = 1) const {
    if (value_of(to) <= fmax(value_of(from), 0.0)) return 0;
    const double nearest = value_of(gap - 0.5 * gap_range);
    const double onset = 1 / (1 / value_of(to) + (100 + 4 * abs(value_of(drift))) / (nearest * nearest));
    const Number start = log(value_of(from) > onset ? from : Number(onset));
    const Number width = log(to) - start;
    const auto integrand = [&](double x) {
      const Number u = exp(start + x * width);
      return density(u) * u * (first + (last - first) * (u - from) / (to - from));
    };
    return width * integrate(integrand, 1);
  }
};

// The passage follows a delay that is uniform from 0 to `delay_range`. `part` is 0 for the density, -1 for
// the mass before u and 1 for the mass after it.
template <class Number>
WF_OUTLINE Number log_delayed_passage(const Diffusion<Number>& diffusion, Number u, Number delay_range,
                                      double part) {
  constexpr double until_negligible = 10;
  const Number earliest = u - delay_range;
  if (part < 0) return log(diffusion.mass(0, earliest) + diffusion.mass(earliest, u, 1, 0));
  if (part > 0) return log(diffusion.mass(earliest, u, 0, 1) + diffusion.mass(u, u + until_negligible));
  return log(value_of(delay_range) == 0 ? diffusion.density(u) : diffusion.mass(earliest, u) / delay_range);
}

WF_OUTLINE double log_wiener(double gap, double drift, double drift_sd, double gap_range, double u,
                             double delay_range, double part) {
  return log_delayed_passage<double>({gap, drift, drift_sd, gap_range}, u, delay_range, part);
}

WF_OUTLINE double log_wiener_slope(double gap, double drift, double drift_sd, double gap_range, double u,
                                   double delay_range, double part, double by) {
  const Diffusion<Dual> diffusion{argument(gap, 0, by), argument(drift, 1, by), argument(drift_sd, 2, by),
                                  argument(gap_range, 3, by)};
  return log_delayed_passage(diffusion, argument(u, 4, by), argument(delay_range, 5, by), part).slope;
}

}  // namespace warpfrog::math
