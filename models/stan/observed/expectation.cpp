#include <numbers>

#include "models/library/distributions/special.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/drawer.hpp"

namespace warpfrog::stan {
namespace {

// Computes a family's mean from its parameters, which are in Stan's order.
using Mean = Real (*)(const Real* p);

Real first(const Real* p) { return p[0]; }
Real exp_of_first(const Real* p) { return exp(p[0]); }
Real ratio(const Real* p) { return p[0] / p[1]; }

// Student's t has a mean only above one degree of freedom, but its centre is what a regression predicts.
constexpr std::pair<std::string_view, Mean> means[] = {
    {"normal", first},
    {"std_normal", [](const Real*) { return Real(0); }},
    {"student_t", [](const Real* p) { return p[1]; }},
    {"logistic", first},
    {"double_exponential", first},
    {"gumbel", [](const Real* p) { return p[0] + std::numbers::egamma * p[1]; }},
    {"exp_mod_normal", [](const Real* p) { return p[0] + inv(p[2]); }},
    {"skew_normal",
     [](const Real* p) { return p[0] + p[1] * p[2] * sqrt(2 * std::numbers::inv_pi / (1 + square(p[2]))); }},
    {"lognormal", [](const Real* p) { return exp(p[0] + 0.5 * square(p[1])); }},
    {"exponential", [](const Real* p) { return inv(p[0]); }},
    {"gamma", ratio},
    {"chi_square", first},
    {"weibull", [](const Real* p) { return p[1] * exp(lgamma(1 + inv(p[0]))); }},
    {"rayleigh", [](const Real* p) { return p[0] * sqrt(Real(std::numbers::pi / 2)); }},
    {"uniform", [](const Real* p) { return 0.5 * (p[0] + p[1]); }},
    {"beta", [](const Real* p) { return p[0] / (p[0] + p[1]); }},
    {"beta_proportion", first},
    {"bernoulli", first},
    {"bernoulli_logit", [](const Real* p) { return inv_logit(p[0]); }},
    {"binomial", [](const Real* p) { return p[0] * p[1]; }},
    {"binomial_logit", [](const Real* p) { return p[0] * inv_logit(p[1]); }},
    {"beta_binomial", [](const Real* p) { return p[0] * p[1] / (p[1] + p[2]); }},
    {"poisson", first},
    {"poisson_log", exp_of_first},
    {"neg_binomial", ratio},
    {"neg_binomial_2", first},
    {"neg_binomial_2_log", exp_of_first}};

}  // namespace

std::vector<Real> expectation(const Law& law) {
  if (law.is_truncated() || law.density->is_users()) return {};
  const std::string& family = law.density->family;
  if (family.starts_with("multi_normal") || family.starts_with("multi_student_t")) {
    const std::span<const Real> centre = law.arguments.end()[-2].elements();
    return {centre.begin(), centre.end()};
  }
  for (const auto& [name, mean] : means) {
    if (name != family) continue;
    std::vector<Real> parameters;
    for (const Value& argument : std::span(law.arguments).subspan(1)) parameters.push_back(argument.scalar());
    return {mean(parameters.data())};
  }
  return {};
}

}  // namespace warpfrog::stan
