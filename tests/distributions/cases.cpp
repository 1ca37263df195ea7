#include "tests/distributions/cases.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/random/philox.hpp"

namespace warpfrog::test {
namespace {

double ordinary_value(const Domain& domain, RandomStream& random) {
  const double u = random.uniform();
  if (domain.kind == Kind::integer) return std::floor(4 + 20 * u);
  if (domain.upper <= 1) return 0.15 + 0.7 * u;
  return domain.lower >= 0 ? 1.2 + 3 * u : 2 * u - 1;
}

bool is_accepted(const Case& candidate) {
  const Univariate& distribution = *candidate.distribution;
  return !distribution.check ||
         error_of([&] { distribution.check(as_data(candidate.parameters).data()); }).empty();
}

}  // namespace

std::vector<std::string> Case::suffixes() const {
  if (!distribution->log_tail) return {density_suffix()};
  return {density_suffix(), "_lcdf", "_lccdf", "_cdf"};
}

std::vector<Value> Case::arguments(double y) const {
  std::vector<Value> values{{Real::data(y), distribution->outcome.kind}};
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    values.emplace_back(Real::data(parameters[k]), distribution->parameters[k].domain.kind);
  }
  return values;
}

double Case::at(const std::string& suffix, double y) const {
  return number(std::string(distribution->name) + suffix, arguments(y));
}

Numbers Case::sorted_draws(int count) const {
  const std::vector<Value> all = arguments(0);
  Numbers draws;
  for (const Value& draw :
       sample(std::string(distribution->name) + "_rng", {all.begin() + 1, all.end()}, count)) {
    // Angles are drawn around their location, but their distribution function runs from -pi to pi.
    const double y = draw.scalar().value();
    draws.push_back(distribution->name == "von_mises" ? std::remainder(y, 2 * std::acos(-1)) : y);
  }
  std::sort(draws.begin(), draws.end());
  return draws;
}

Numbers Case::outcomes() const {
  if (!distribution->draw) return {0, 3};
  const Numbers draws = sorted_draws(21);
  return {draws[1], draws[10], draws[19]};
}

std::vector<Case> ordinary_cases(int count) {
  RandomStream random(1, 0, 0);
  std::vector<Case> cases;
  for (const Univariate& distribution : univariates()) {
    for (const std::size_t wanted = cases.size() + count; cases.size() < wanted;) {
      Case candidate{&distribution};
      for (const Parameter& parameter : distribution.parameters) {
        candidate.parameters.push_back(ordinary_value(parameter.domain, random));
      }
      if (is_accepted(candidate)) cases.push_back(candidate);
    }
  }
  return cases;
}

}  // namespace warpfrog::test
