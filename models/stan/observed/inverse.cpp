// Takes a draw of a transformed outcome back to the scale of the observation.
#include <algorithm>
#include <numbers>

#include "models/graph/operations.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/composer.hpp"

namespace warpfrog::stan {
namespace {

// The inverse of each function, under the name that kernels use for the function.
constexpr std::pair<std::string_view, Real (*)(Real)> inverse_functions[] = {
    {"log", exp},
    {"log10", [](Real x) { return exp(std::numbers::ln10 * x); }},
    {"log2", [](Real x) { return exp(std::numbers::ln2 * x); }},
    {"exp", log},
    {"log1p", expm1},
    {"expm1", log1p},
    {"inv_logit", logit},
    {"sqrt", [](Real x) { return select(x >= 0, square(x), not_a_number); }}};

}  // namespace

std::vector<Real> Composer::untransformed(const Recipe& row, Values outcome) {
  if (!row.transform) return outcome;
  for (std::size_t i = 0; i < outcome.size(); ++i) {
    const Real x = row.transform->elements()[i];
    const int origin = group_.origins[i];
    if (i > 0 && trace_.reach(x).first_read <= group_.origins[i - 1])
      throw Obstacle{"the elements of the left side are computed from one another"};
    const std::optional<Real> exact = undo(x, origin, outcome[i]);
    outcome[i] = exact ? *exact : solve(x, origin, outcome[i]);
  }
  return outcome;
}

// A mean is known through shifts and scales. The mean of a normal is also known through one logarithm.
std::vector<Real> Composer::untransformed_mean(const Recipe& row, const Law& law, Values mean) {
  if (!row.transform) return mean;
  if (mean.size() != 1) return {};
  const Real x = row.transform->scalar();
  std::vector<Curve> curves;
  const std::optional<Real> centre = undo(x, group_.origins[0], mean[0], &curves);
  if (!centre || curves.empty()) return centre ? Values{*centre} : Values();
  if (curves.size() > 1 || !curves[0].name.starts_with("log") || law.density->family != "normal") return {};
  // Adding half the variance on the logarithm's own scale turns the median into the mean.
  undo(x, group_.origins[0], mean[0] + law.arguments[2].scalar(), &curves);
  const double base = curves[0].name == "log10"  ? std::numbers::ln10
                      : curves[0].name == "log2" ? std::numbers::ln2
                                                 : 1;
  const Real shift = 0.5 * base * (curves[1].goal - curves[0].goal) * law.arguments[2].scalar();
  return {undo(x, group_.origins[0], mean[0] + shift).value()};
}

// Undoes one operation at a time. Gives up if one has no known inverse, or reads the observation twice.
std::optional<Real> Composer::undo(Real x, int origin, Real goal, std::vector<Curve>* curves) {
  namespace op = operations;
  const auto reads = [&](Real y) { return trace_.reach(y).may_read(origin); };
  while (trace_.origin_of(x) != origin) {
    const Primitive* primitive = trace_.primitive(x);
    std::vector<Real> operands = trace_.operands(x);
    if (std::ranges::count_if(operands, reads) != 1) return {};
    const std::size_t own = std::ranges::find_if(operands, reads) - operands.begin();
    x = std::exchange(operands[own], 0);
    for (Real& other : operands) other = copy_(other);
    const auto inverse =
        std::ranges::find(inverse_functions, primitive->code, [](const auto& entry) { return entry.first; });
    const bool is_curve = inverse != std::end(inverse_functions) || (primitive == &op::divide && own == 1);
    if (is_curve && curves != nullptr) curves->push_back({primitive->code, goal});
    if (inverse != std::end(inverse_functions)) {
      goal = inverse->second(goal);
    } else if (primitive == &op::add || primitive == &op::sum) {
      goal -= sum(operands);
    } else if (primitive == &op::subtract) {
      goal = own == 0 ? goal + operands[1] : operands[0] - goal;
    } else if (primitive == &op::negate) {
      goal = -goal;
    } else if (primitive == &op::multiply) {
      goal /= operands[1 - own];
    } else if (primitive == &op::divide) {
      goal = own == 0 ? goal * operands[1] : operands[0] / goal;
    } else {
      return {};
    }
  }
  return goal;
}

// Inverts the transform by bisection, starting where it is defined. Returns NaN if no value gives the goal.
Real Composer::solve(Real x, int origin, Real goal) {
  constexpr double tolerance = 1e-6;
  const Provenance& provenance = trace_.provenance();
  // Missing data starts from one half, which powers, logarithms and log odds all accept.
  const Real start = Real::data(
      provenance.source_of(origin).is_missing ? 0.5 : provenance.observation({&origin, 1}).values[0]);
  const auto at = [&](Real value) { return total_at({{Share{x}}}, origin, value, false); };
  const Real rises = at(start + tolerance * (abs(start) + tolerance)) > at(start);
  const Real found = bisect_reals([&](Real value) {
    const Real here = at(value);
    return select(is_nan(here), value > start, select(rises, here >= goal, here <= goal));
  });
  return select(abs(at(found) - goal) <= tolerance * (1 + abs(goal)), found, not_a_number);
}

}  // namespace warpfrog::stan
