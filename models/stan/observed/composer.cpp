#include "models/stan/observed/composer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog::stan {
namespace {

std::vector<Real> either(Real condition, std::vector<Real> yes, const std::vector<Real>& no) {
  for (std::size_t i = 0; i < yes.size(); ++i) yes[i] = select(condition, yes[i], no[i]);
  return yes;
}

// Keeps the part of a law that lies above `lower`, and not above `upper`.
void narrow(Law& law, const Bounds& range) {
  if (range.lower) {
    const Real lower = *range.lower + (law.is_discrete() ? 1 : 0);
    law.bounds.lower = law.bounds.lower ? fmax(*law.bounds.lower, lower) : lower;
  }
  if (range.upper) law.bounds.upper = law.bounds.upper ? fmin(*law.bounds.upper, *range.upper) : *range.upper;
}

Bounds copied(const Bounds& bounds, Copier& copy) {
  return {bounds.lower ? std::optional(copy(*bounds.lower)) : std::nullopt,
          bounds.upper ? std::optional(copy(*bounds.upper)) : std::nullopt};
}

}  // namespace

std::vector<Real> Composer::draw(const Recipe& recipe, bool within_tail) {
  switch (recipe.kind) {
    case Recipe::Kind::row: {
      Law law = law_of(recipe);
      if (within_tail) narrow(law, copied(range_of(*trace_.factor(recipe.factor)), given_));
      return draw_row(recipe, law);
    }
    case Recipe::Kind::mixture: {
      Values weights = log_weights(recipe);
      std::vector<Values> draws;
      for (std::size_t k = 0; k < recipe.parts.size(); ++k) {
        if (within_tail) weights[k] = given_(recipe.parts[k].value);
        draws.push_back(draw(recipe.parts[k], within_tail));
      }
      Graph::current()->set_site(trace_.factor(recipe.factor)->site);
      const Real chosen = drawer_.category(weights);
      for (std::size_t k = 1; k < draws.size(); ++k)
        draws[0] = either(chosen == static_cast<double>(k + 1), draws[k], draws[0]);
      return draws[0];
    }
    case Recipe::Kind::choice: {
      const Real condition = copy_(recipe.value);
      const Values yes = draw(recipe.parts[0]);
      return either(condition, yes, draw(recipe.parts[1]));
    }
    case Recipe::Kind::inflated: return draw_inflated(recipe);
    case Recipe::Kind::counted: return {count_from(recipe, drawer_.uniform()).draw};
    default: return Values(group_.origins.size(), not_a_number);
  }
}

std::vector<Real> Composer::mean(const Recipe& recipe) {
  switch (recipe.kind) {
    case Recipe::Kind::row: {
      const Law law = law_of(recipe);
      return recipe.parts.empty() || law.is_truncated() ? untransformed_mean(recipe, law, expectation(law))
                                                        : mean(recipe.parts[0]);
    }
    case Recipe::Kind::mixture: {
      const Values weights = softmax(log_weights(recipe));
      Values total;
      for (std::size_t k = 0; k < weights.size(); ++k) {
        const Values part = mean(recipe.parts[k]);
        if (part.empty()) return {};
        total.resize(part.size());
        for (std::size_t i = 0; i < part.size(); ++i) total[i] += weights[k] * part[i];
      }
      return total;
    }
    case Recipe::Kind::choice: {
      const Values yes = mean(recipe.parts[0]), no = mean(recipe.parts[1]);
      return yes.empty() || no.empty() ? Values() : either(copy_(recipe.value), yes, no);
    }
    case Recipe::Kind::inflated: return mean_inflated(recipe);
    case Recipe::Kind::counted: return {count_from(recipe, 0).mean};
    default: return {};
  }
}

Bounds Composer::range(const Recipe& censored) {
  const Recipe& row = *censored.first_row();
  Bounds range = copied(range_of(*trace_.factor(row.factor)), given_);
  for (std::optional<Real>* end : {&range.lower, &range.upper}) {
    if (*end) *end = untransformed(row, {**end})[0];
  }
  if (row.transform && group_.is_decreasing) std::swap(range.lower, range.upper);
  return range;
}

Law Composer::law_of(const Recipe& row) {
  const Factor& factor = *trace_.factor(row.factor);
  Law law = copy_law(factor, copy_);
  // A multinomial reads its number of trials from its outcome.
  std::ranges::transform(factor.arguments[0].elements(), law.arguments[0].mutable_elements().begin(),
                         [&](Real x) { return trace_.reach(x).varies ? Real(0) : given_(x); });
  narrow(law, copied(row.truncation, copy_));
  Graph::current()->set_site(factor.site);
  return law;
}

std::vector<Real> Composer::draw_row(const Recipe& row, const Law& law) {
  Values result = drawer_.generate(law);
  // The rows in the body of a user's density undo their own transforms.
  if (result.empty() && !row.parts.empty() && !law.is_truncated()) return draw(row.parts[0]);
  if (result.empty()) result = drawer_.invert(law);
  if (result.empty()) result = drawer_.enumerate(law);
  if (!result.empty()) return untransformed(row, std::move(result));
  const std::string& family = law.density->family;
  throw Obstacle{law.is_truncated() ? fmt::format("a truncated draw needs {}_lcdf", family)
                                    : fmt::format("there is neither {0}_rng nor {0}_lcdf", family)};
}

std::vector<Real> Composer::draw_inflated(const Recipe& recipe) {
  const Recipe& main = recipe.parts[0];
  Values result;
  if (main.kind == Recipe::Kind::row && trace_.factor(main.factor)->arguments[0].kind() == Kind::integer) {
    Law law = law_of(main);
    narrow(law, {recipe.parts.back().value, {}});
    result = draw_row(main, law);
  } else {
    result = draw(main);
  }
  const Real point = drawer_.uniform();
  Real before = 0;
  for (const Recipe& atom : std::span(recipe.parts).subspan(1)) {
    const Real after = before + exp(total_at(atom.terms, group_.origins[0], atom.value));
    result[0] =
        select(is_nan(after), not_a_number, select(before <= point && point < after, atom.value, result[0]));
    before = after;
  }
  return result;
}

std::vector<Real> Composer::mean_inflated(const Recipe& recipe) {
  const Recipe& main = recipe.parts[0];
  const std::span<const Recipe> atoms = std::span(recipe.parts).subspan(1);
  Values beyond;
  if (main.kind == Recipe::Kind::row && trace_.factor(main.factor)->arguments[0].kind() == Kind::integer) {
    Law law = law_of(main);
    // A hurdle truncates the atoms away. The code below corrects for that, so the bound is dropped.
    const Real lower = law.bounds.lower.value_or(0);
    if (lower.is_known() && lower.value() <= static_cast<double>(atoms.size())) law.bounds.lower.reset();
    beyond = expectation(law);
    if (beyond.empty()) return {};
    Real kept = 1;
    for (const Recipe& atom : atoms) {
      const Real mass = exp(drawer_.log_mass(law, atom.value));
      beyond[0] -= atom.value * mass;
      kept -= mass;
    }
    beyond[0] = select(kept > 0, beyond[0] / kept, 0);
  } else if (beyond = mean(main); beyond.empty()) {
    return {};
  }
  Real total = 0, left = 1;
  for (const Recipe& atom : atoms) {
    const Real mass = exp(total_at(atom.terms, group_.origins[0], atom.value));
    total += atom.value * mass;
    left -= mass;
  }
  return {total + left * beyond[0]};
}

CountedUp Composer::count_from(const Recipe& recipe, Real point) {
  const auto log_mass = [&](Real steps) {
    return total_at(recipe.terms, group_.origins[0], recipe.value + steps);
  };
  const CountedUp steps = count_up(log_mass, point);
  return {recipe.value + steps.draw, recipe.value + steps.mean};
}

std::vector<Real> Composer::log_weights(const Recipe& mixture) {
  Values weights;
  for (const Recipe& component : mixture.parts) weights.push_back(copy_total(copy_, component.terms));
  return weights;
}

Real Composer::total_at(std::span<const Share> terms, int origin, Real value, bool guarded) {
  Copier copy = trace_.copier(guarded);
  copy.stop_at([&](NodeId id) -> std::optional<Real> {
    const Real x = Real::node(id);
    if (trace_.origin_of(x) == origin) return value;
    if (trace_.reach(x).may_read(origin)) return {};
    return copy_(x);
  });
  return copy_total(copy, terms);
}

}  // namespace warpfrog::stan
