#include "models/stan/observed/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "models/graph/operations.hpp"
#include "models/stan/observed/branches.hpp"

namespace warpfrog::stan {
namespace {

// The choices are limited because each is traced for every observation, and computed for every draw.
constexpr int most_choices = 64;

class RecipeReader {
 public:
  RecipeReader(const Attribution& attribution, std::size_t observation)
      : trace_(attribution.trace()),
        group_(attribution.group(observation)),
        observation_(attribution.observations()[observation]),
        is_given_(!std::isnan(observation_.values[0])),
        value_(is_given_ ? observation_.values[0] : 1) {}

  Reading run(bool forwards) && {
    const int origin = group_.origins.size() == 1 && trace_.follows_numbers() ? group_.origins[0] : -1;
    Recipe recipe = read(group_.shares, Branches(trace_, origin, forwards), Setting::top);
    if (recipe.first_row() == nullptr) throw Obstacle{"it has no distribution with it on the left"};
    if (!censored_ && recipe.kind != Recipe::Kind::choice &&
        trace_.factor(recipe.first_row()->factor)->is_tail() && (is_given_ || group_.is_counted)) {
      censored_ = recipe;
    }
    return {std::move(recipe), std::move(censored_)};
  }

 private:
  // `weighted` allows a weight beside the distribution, as in a component or the main branch beside atoms.
  enum class Setting { top, body, weighted };
  // Classifies the terms that apply at one value of the observation.
  enum class Side { skipped, censored, law, constant };

  struct Case {
    double own;
    bool is_threshold;
    std::vector<Share> terms;
    Side side;
  };

  Recipe read(std::span<const Share> terms, const Branches& branches, Setting setting) {
    try {
      std::set<double> thresholds;
      const std::vector<Share> observed = branches.taken(terms, value_, thresholds);
      if (thresholds.empty()) return read_plain(observed, branches, value_, setting);
      if (setting == Setting::weighted) throw Obstacle{"a component of its mixture branches on it"};
      Recipe recipe = read_cases(list_cases(terms, branches, thresholds), branches);
      if (setting == Setting::top && is_given_ && side_of(observed, branches) == Side::censored) {
        censored_ = read_plain(observed, branches, value_, setting);
        censored_->transform = recipe.first_row()->transform;
      }
      return recipe;
    } catch (const Branches::Undecided& undecided) {
      if (++choices_ > most_choices || setting == Setting::weighted)
        throw Obstacle{"too many conditions on parameters or on other observations choose its distribution"};
      Recipe choice{.kind = Recipe::Kind::choice, .value = undecided.condition};
      for (const bool holds : {true, false})
        choice.parts.push_back(read(terms, branches.assuming(undecided.condition, holds), setting));
      // Other data may decide whether it is recorded at all, which plays no part in a draw.
      const auto skipped = std::ranges::find(choice.parts, Recipe::Kind::none, &Recipe::kind);
      if (skipped == choice.parts.end() || trace_.reach(undecided.condition).varies) return choice;
      return choice.parts[skipped == choice.parts.begin() ? 1 : 0];
    }
  }

  // Lists the cases at each threshold, and on both sides of it.
  std::vector<Case> list_cases(std::span<const Share> terms, const Branches& branches,
                               std::set<double> thresholds) const {
    std::vector<Case> cases;
    for (std::set<double> before; before != thresholds;) {
      before = thresholds;
      cases.clear();
      std::set<double> points;
      for (const double threshold : before) {
        const bool is_count = observation_.is_integer;
        points.insert({is_count ? std::ceil(threshold) - 1 : std::nextafter(threshold, -HUGE_VAL),
                       is_count ? std::floor(threshold) : threshold,
                       is_count ? std::floor(threshold) + 1 : std::nextafter(threshold, HUGE_VAL)});
      }
      for (const double own : points) {
        std::vector<Share> taken = branches.taken(terms, own, thresholds);
        const Side side = side_of(taken, branches);
        cases.push_back({own, before.contains(own), std::move(taken), side});
      }
    }
    return cases;
  }

  Side side_of(std::span<const Share> terms, const Branches& branches) const {
    if (terms.empty()) return Side::skipped;
    Side side = Side::constant;
    for (const Share& term : terms) {
      const Factor* factor = trace_.factor(term.value);
      if (factor == nullptr || term.weight.value() < 0 || branches.is_indicator(term.value)) continue;
      if (trace_.reach(term.value).density >= 0) return Side::law;
      if (factor->is_tail()) side = Side::censored;
    }
    // A tail with a weight beside it is a mass of its own.
    const auto is_weight = [&](const Share& term) { return !is_tail(term.value); };
    return side == Side::censored && std::ranges::any_of(terms, is_weight) ? Side::constant : side;
  }

  // Reads zero inflation, hurdles, and censoring that shows in the observed value.
  Recipe read_cases(const std::vector<Case>& cases, const Branches& branches) {
    const auto main =
        std::find_if(cases.rbegin(), cases.rend(), [](const Case& each) { return each.side == Side::law; });
    if (main == cases.rend()) throw Obstacle{"no branch has a distribution with it on the left"};
    const auto is_same = [](const Share& a, const Share& b) { return identical(a.value, b.value); };
    const auto leading =
        std::ranges::find_if(main->terms, [&](const Share& term) { return is_leading(term, branches); });
    Recipe inflated{.kind = Recipe::Kind::inflated, .parts = {{}}};
    for (std::size_t k = 0; k < cases.size(); ++k) {
      const Case& each = cases[k];
      if (each.side == Side::skipped || each.side == Side::censored ||
          (observation_.is_integer && each.own < 0) || std::ranges::equal(each.terms, main->terms, is_same)) {
        continue;
      }
      // `y > 0` lumps the impossible values in with 0.
      const auto is_atom = [&](std::size_t j) {
        return j < cases.size() && cases[j].is_threshold && cases[j].side == Side::constant;
      };
      if (!observation_.is_integer && each.side == Side::constant && !each.is_threshold &&
          (is_atom(k - 1) || is_atom(k + 1)))
        continue;
      if (observation_.is_integer ? each.own != static_cast<double>(inflated.parts.size() - 1) : !is_atom(k))
        throw Obstacle{"its branches do not amount to one distribution and some single values"};
      Recipe& atom = inflated.parts.emplace_back(
          Recipe{.kind = Recipe::Kind::atom, .terms = each.terms, .value = Real::data(each.own)});
      for (Share& term : atom.terms) term.weight = Real::data(term.weight.value() / leading->weight.value());
    }
    if (inflated.parts.size() == 1) return read_plain(main->terms, branches, main->own, Setting::body);
    inflated.parts[0] = read_plain(main->terms, branches, main->own, Setting::weighted);
    if (observation_.is_integer ? inflated.parts[0].kind != Recipe::Kind::row || inflated.parts[0].transform
                                : inflated.parts[0].terms.empty()) {
      throw Obstacle{"its branches do not amount to one distribution and some single values"};
    }
    return inflated;
  }

  bool is_tail(Real x) const { return trace_.factor(x) != nullptr && trace_.factor(x)->is_tail(); }

  bool is_leading(const Share& term, const Branches& branches) const {
    if (is_tail(term.value)) return term.weight.value() > 0;
    return trace_.factor(term.value) != nullptr && trace_.reach(term.value).owner() != nobody &&
           !branches.is_indicator(term.value);
  }

  // Reads one factor of the observation, the tails that truncate it, and a weight if `setting` allows one.
  Recipe read_plain(std::span<const Share> terms, const Branches& branches, double own, Setting setting) {
    Recipe recipe;
    std::vector<const Factor*> normalisers;
    for (const Share& term : terms) {
      const Reach reach = trace_.reach(term.value);
      if (is_leading(term, branches)) {
        if (!recipe.factor.is_known()) throw Obstacle{"it has more than one distribution"};
        if (term.weight.value() < 0) throw Obstacle{"its weight is negative"};
        recipe.factor = term.value;
      } else if (is_tail(term.value)) {
        normalisers.push_back(trace_.factor(term.value));
      } else if (group_.is_transformed &&
                 (reach.varies ? group_.has_varying_jacobian
                               : branches.reads_own(term.value) || setting != Setting::weighted)) {
        continue;  // a Jacobian
      } else if (branches.is_indicator(term.value) ||
                 (!branches.reads_own(term.value) && (!reach.has_factor || reach.owner() == nobody))) {
        recipe.terms.push_back(term);
      } else {
        throw Obstacle{"its log density is not a distribution, a mixture or a truncation of those"};
      }
    }
    if (terms.empty() && setting != Setting::weighted) return recipe;
    if (recipe.factor.is_known()) throw Obstacle{"some part of it has no distribution with it on the left"};
    if (setting != Setting::weighted && !recipe.terms.empty())
      throw Obstacle{"something is added to its distribution that is not a truncation"};
    const Factor& factor = *trace_.factor(recipe.factor);
    if (factor.form != Factor::Form::mixture) {
      recipe.truncation = truncation_of(factor, normalisers);
      read_row(recipe, branches, own);
      return recipe;
    }
    if (!normalisers.empty()) throw Obstacle{"a whole mixture is truncated"};
    recipe.kind = Recipe::Kind::mixture;
    for (const Real component : factor.arguments[0].elements())
      recipe.parts.emplace_back(read({{Share{component}}}, branches, Setting::weighted)).value = component;
    return recipe;
  }

  static Bounds truncation_of(const Factor& row, std::span<const Factor* const> normalisers) {
    if (normalisers.empty()) return {};
    const Factor& tail = *normalisers[0];
    const bool is_truncated = row.form == Factor::Form::density && (row.bounds.lower || row.bounds.upper);
    if (normalisers.size() > 1 || is_truncated || tail.density->family != row.density->family) {
      throw Obstacle{"what is subtracted from its distribution is not a truncation of it"};
    }
    return range_of(tail);
  }

  void read_row(Recipe& recipe, const Branches& branches, double own) {
    recipe.kind = Recipe::Kind::row;
    const Factor& row = *trace_.factor(recipe.factor);
    Value outcome = row.arguments[0];
    for (Real& x : outcome.mutable_elements()) x = branches.resolved(x, own);
    if (trace_.reaches().of(outcome).lacks_data &&
        row.density->family.find("multinomial") != std::string::npos)
      throw Obstacle{"its number of trials is its total, which the data lacks"};
    for (const Value& argument : std::span(row.arguments).subspan(1)) {
      if (std::ranges::any_of(argument.elements(), [&](Real x) { return branches.reads_own(x); }))
        throw Obstacle{"its distribution depends on its own value"};
    }
    const auto origin_of = [&](Real x) { return trace_.origin_of(x); };
    if (!std::ranges::equal(outcome.elements(), group_.origins, {}, origin_of) && !is_limit(row, outcome)) {
      if (!trace_.follows_numbers() || trace_.origins_read(outcome) != group_.origins ||
          std::ssize(group_.origins) != outcome.size())
        throw Obstacle{"the left side is not computed from it alone"};
      recipe.transform = outcome;
    }
    // The body of a mass function is not needed, since its values can be counted.
    if (!row.density->is_users() || outcome.kind() == Kind::integer || row.is_tail()) return;
    try {
      recipe.parts.push_back(read({{Share{trace_.inside(recipe.factor)}}}, branches, Setting::body));
      if (recipe.parts[0].first_row() == nullptr) recipe.parts.clear();
    } catch (const Obstacle&) {
      // The density may still have an `_rng` or an `_lcdf` function to draw with.
    }
  }

  // The end of a tail may be a fixed number, or the observation with an offset such as that of rounding.
  bool is_limit(const Factor& row, const Value& outcome) const {
    if (!row.is_tail() || !outcome.is_scalar()) return false;
    const Real end = outcome.scalar();
    const Primitive* primitive = trace_.primitive(end);
    return trace_.reach(end).reads == 0 ||
           ((primitive == &operations::add || primitive == &operations::subtract) &&
            trace_.origin_of(trace_.operands(end)[0]) >= 0);
  }

  const LabelledTrace& trace_;
  const Group& group_;
  const Observation& observation_;
  bool is_given_;
  double value_;
  int choices_ = 0;
  std::optional<Recipe> censored_;
};

}  // namespace

const Recipe* Recipe::first_row() const {
  if (kind == Kind::row) return this;
  for (const Recipe& part : parts) {
    if (const Recipe* row = part.first_row()) return row;
  }
  return nullptr;
}

Bounds range_of(const Factor& tail) {
  if (tail.form == Factor::Form::interval) return tail.bounds;
  const Real end = tail.arguments[0].scalar();
  return tail.density->form == DensityCall::Form::upper_tail ? Bounds{end, {}} : Bounds{{}, end};
}

Reading read_observation(const Attribution& attribution, std::size_t observation, bool forwards) {
  return RecipeReader(attribution, observation).run(forwards);
}

std::optional<Reading> read_as_count(const Attribution& attribution, std::size_t observation, int least) {
  const Group& group = attribution.group(observation);
  if (!attribution.trace().follows_numbers() || !attribution.observations()[observation].is_integer ||
      group.origins.size() != 1 || group.is_counted) {
    return {};
  }
  return Reading{{.kind = Recipe::Kind::counted, .terms = group.shares, .value = least}};
}

}  // namespace warpfrog::stan
