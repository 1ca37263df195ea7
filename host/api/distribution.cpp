#include "host/api/calls.hpp"
#include "models/library/truncation.hpp"
#include "models/stan/observed/labelled_trace.hpp"

namespace warpfrog::api {
namespace {

std::vector<engine::Value> arguments_of(const Distribution& distribution, const Value* outcome) {
  std::vector<engine::Value> arguments;
  arguments.reserve(Bridge::parameters(distribution).size() + 1);
  if (outcome != nullptr) arguments.push_back(Bridge::in(*outcome));
  for (const Value& parameter : Bridge::parameters(distribution)) arguments.push_back(Bridge::in(parameter));
  return arguments;
}

engine::Value call_named(const std::string& function, std::vector<engine::Value> arguments) {
  const Implementation& implementation = resolve(function, arguments);
  return run(implementation, arguments);
}

engine::Value apply_untruncated(const Distribution& distribution, const char* suffix, const Value* outcome) {
  if (Bridge::bounds(distribution)) throw UserError("a truncated distribution has only its density");
  return call_named(Bridge::family(distribution) + suffix, arguments_of(distribution, outcome));
}

Real log_tail(const Distribution& distribution, const char* suffix, const Argument& outcome) {
  return at({Bridge::family(distribution), outcome.place},
            [&] { return Bridge::out(apply_untruncated(distribution, suffix, &outcome.value).scalar()); });
}

std::string density_of(const std::string& family) {
  std::string mass = family + "_lpmf";
  return Library::standard().contains(mass) ? mass : family + "_lpdf";
}

}  // namespace

Statement::Statement(const Distribution& distribution, const Value& outcome)
    : distribution_(distribution),
      function_(density_of(Bridge::family(distribution))),
      arguments_(arguments_of(distribution, &outcome)),
      density_(&resolve(function_, arguments_)) {}

void Statement::add_terms(const std::function<void(engine::Real)>& add) const {
  add_terms(*density_, arguments_, add);
}

void Statement::add_terms(const Implementation& density, std::span<const engine::Value> arguments,
                          const std::function<void(engine::Real)>& add) const {
  const auto log_density = [&](std::span<const engine::Value> x) { return run(density, x).scalar(); };
  if (!Bridge::bounds(distribution_)) return add(log_density(arguments));
  const auto tail = [this](const char* suffix) {
    return [function = Bridge::family(distribution_) + suffix](std::span<const engine::Value> x) {
      return call_named(function, {x.begin(), x.end()}).scalar();
    };
  };
  const auto [lower, upper] = bounds();
  add_truncated({log_density, tail("_lcdf"), tail("_lccdf"), function_.ends_with("_lpmf")}, arguments, lower,
                upper, add);
}

stan::Bounds Statement::bounds() const {
  const auto bound = [&](Real given, double missing) {
    const std::optional<engine::Real> limit = truncation_bound(Bridge::in(given), missing);
    if (limit && function_.ends_with("_lpmf")) require_whole(*limit, "a bound of the truncation");
    return limit;
  };
  const auto& given = Bridge::bounds(distribution_);
  return given ? stan::Bounds{bound(given->first, -infinity), bound(given->second, infinity)}
               : stan::Bounds{};
}

stan::Stated Statement::stated(std::string_view observed) const {
  return {observed,
          arguments_,
          function_,
          density_,
          bounds(),
          [this](const Implementation& density, auto arguments, const auto& add) {
            add_terms(density, arguments, add);
          }};
}

engine::Value draw(const Distribution& distribution) {
  return apply_untruncated(distribution, "_rng", nullptr);
}

Distribution Distribution::truncated(Real lower, Real upper) const {
  if (bounds_) throw Error(family_ + ": the distribution is truncated already");
  Distribution result = *this;
  result.bounds_ = {lower, upper};
  return result;
}

Real Distribution::log_density(const Argument& outcome) const {
  return at({family_, outcome.place}, [&] {
    engine::Real total = 0;
    Statement(*this, outcome.value).add_terms([&](engine::Real term) { total += term; });
    return Bridge::out(total);
  });
}

Real Distribution::log_cdf(const Argument& outcome) const { return log_tail(*this, "_lcdf", outcome); }
Real Distribution::log_ccdf(const Argument& outcome) const { return log_tail(*this, "_lccdf", outcome); }

}  // namespace warpfrog::api
