// The covariance functions follow Rasmussen and Williams (2006), chapter 4.
#include <numbers>

#include "models/library/checks.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

using Point = std::span<const Real>;

// The arguments are one or two arrays of points, which are reals or vectors, then the magnitude and the rest.
class Inputs {
 public:
  explicit Inputs(Arguments x)
      : first_(x[0]),
        paired_(!x[1].is_scalar()),
        second_(x[paired_ ? 1 : 0]),
        parameters_(x.subspan(paired_ ? 2 : 1)) {
    if (first_.dims()[0] > 0 && second_.dims()[0] > 0) {
      require_same_size("the size of the first points", first_.rows(), "that of the second", second_.rows());
    }
  }

  const Value& parameter(int position) const { return parameters_[position]; }
  int dimension() const { return first_.rows(); }

  template <class Covariance>
  Value matrix(Covariance covariance) const {
    const auto element = [&](int i, int j) { return covariance(column(first_, i), column(second_, j)); };
    if (paired_) return tabulate(first_.dims()[0], second_.dims()[0], element);
    return tabulate_symmetric(first_.dims()[0], element);
  }

 private:
  const Value& first_;
  bool paired_;
  const Value& second_;
  std::span<const Value> parameters_;
};

Real positive(Real x, std::string_view what) {
  require_value(x > 0, what, x, "positive");
  return x;
}

std::vector<Real> squared_differences(Point a, Point b) {
  std::vector<Real> result(a.size(), 0);
  if (a.data() == b.data()) return result;
  for (std::size_t d = 0; d < a.size(); ++d) result[d] = square(a[d] - b[d]);
  return result;
}

// At zero, the infinite slope of the root must not reach the gradient.
Real distance_from(Real squared) { return select(squared == 0, 0, sqrt(squared)); }

// Distances in units of the length scale, of which there is one, or one for each dimension.
class Metric {
 public:
  explicit Metric(const Inputs& inputs) : isotropic_(inputs.parameter(1).is_scalar()) {
    for (const Real length : inputs.parameter(1).elements()) {
      inverse_lengths_.push_back(inv(positive(length, "the length scale")));
      inverse_squares_.push_back(square(inverse_lengths_.back()));
    }
    if (!isotropic_) {
      require_same_size("the count of length scales", inputs.parameter(1).size(), "the size of a point",
                        inputs.dimension());
    }
  }

  // The result is multiplied by `factor`, which is folded into the data and so costs nothing.
  Real squared_distance(Point a, Point b, double factor = 1) const {
    const std::vector<Real> squares = squared_differences(a, b);
    if (isotropic_) return (factor * sum(squares)) * inverse_squares_[0];
    return factor * dot(squares, inverse_squares_);
  }

  // With one length scale, the square root is taken of the data alone.
  Real distance(Point a, Point b) const {
    if (!isotropic_) return distance_from(squared_distance(a, b));
    return distance_from(sum(squared_differences(a, b))) * inverse_lengths_[0];
  }

 private:
  bool isotropic_;
  std::vector<Real> inverse_lengths_, inverse_squares_;
};

using Correlation = Real (*)(const Metric&, Point, Point);

Real exponentiated_quadratic(const Metric& metric, Point a, Point b) {
  return exp(metric.squared_distance(a, b, -0.5));
}

Real exponential(const Metric& metric, Point a, Point b) { return exp(-metric.distance(a, b)); }

Real matern32(const Metric& metric, Point a, Point b) {
  const Real r = std::numbers::sqrt3 * metric.distance(a, b);
  return (1 + r) * exp(-r);
}

Real matern52(const Metric& metric, Point a, Point b) {
  const Real r = sqrt(Real(5)) * metric.distance(a, b);
  return (1 + r + square(r) * (1.0 / 3)) * exp(-r);
}

Real variance_of(const Inputs& inputs) {
  return square(positive(inputs.parameter(0).scalar(), "the magnitude"));
}

Value periodic(Arguments x) {
  const Inputs inputs(x);
  const Real variance = variance_of(inputs);
  const Real decay = -2 * inv(square(positive(inputs.parameter(1).scalar(), "the length scale")));
  const Real frequency = std::numbers::pi / positive(inputs.parameter(2).scalar(), "the period");
  return inputs.matrix([&](Point a, Point b) {
    return variance * exp(decay * square(sin(frequency * distance_from(sum(squared_differences(a, b))))));
  });
}

Value dot_product(Arguments x) {
  const Inputs inputs(x);
  const Real sigma = inputs.parameter(0).scalar();
  require_value(sigma >= 0, "the intercept's scale", sigma, "at least 0");
  return inputs.matrix([&](Point a, Point b) { return square(sigma) + dot(a, b); });
}

// Lists the signatures for one or two arrays of `point`, followed by `parameters`.
std::string signatures(const std::string& point, const std::string& parameters) {
  const std::string points = "array[] " + point + ", ";
  return "matrix(" + points + parameters + "); matrix(" + points + points + parameters + ")";
}

std::string signatures(const std::string& parameters) {
  return signatures("real", parameters) + "; " + signatures("vector", parameters);
}

}  // namespace

void add_gaussian_process_functions(Library& library) {
  const std::pair<const char*, Correlation> stationary[] = {
      {"gp_exp_quad_cov", exponentiated_quadratic},
      {"cov_exp_quad", exponentiated_quadratic},
      {"gp_exponential_cov", exponential},
      {"gp_matern32_cov", matern32},
      {"gp_matern52_cov", matern52},
  };
  const std::string with_length_scales =
      signatures("real, real") + "; " + signatures("vector", "real, array[] real");
  for (const auto& entry : stationary) {
    library.add(entry.first, with_length_scales, [correlation = entry.second](Arguments x) {
      const Inputs inputs(x);
      const Real variance = variance_of(inputs);
      const Metric metric(inputs);
      return inputs.matrix([&](Point a, Point b) { return variance * correlation(metric, a, b); });
    });
  }
  library.add("gp_periodic_cov", signatures("real, real, real"), periodic);
  library.add("gp_dot_prod_cov", signatures("real"), dot_product);
}

}  // namespace warpfrog
