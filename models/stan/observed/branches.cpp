#include "models/stan/observed/branches.hpp"

#include <cmath>

#include "models/graph/operations.hpp"
#include "models/stan/observed/recipe.hpp"

namespace warpfrog::stan {

std::vector<Share> Branches::taken(std::span<const Share> terms, double own,
                                   std::set<double>& thresholds) const {
  std::vector<Share> found;
  for (const Share& term : terms) {
    if (decide(term.condition, own, thresholds)) take({term.value, term.weight}, own, thresholds, found);
  }
  return found;
}

void Branches::take(const Summand& whole, double own, std::set<double>& thresholds,
                    std::vector<Share>& found) const {
  const auto matters = [&](Real x) {
    return trace_.factor(x) == nullptr && (trace_.reach(x).has_factor || reads_own(x));
  };
  for (const Summand& part : summands(trace_, whole, matters)) {
    if (trace_.primitive(part.value) == &operations::select && matters(part.value)) {
      const std::vector<Real> x = trace_.operands(part.value);
      take({x[decide(x[0], own, thresholds) ? 1 : 2], part.weight}, own, thresholds, found);
      continue;
    }
    if (is_indicator(part.value)) decide(trace_.factor(part.value)->arguments[0].scalar(), own, thresholds);
    found.push_back({part.value, part.weight});
  }
}

Real Branches::resolved(Real x, double own) const {
  std::set<double> thresholds;
  while (trace_.primitive(x) == &operations::select) {
    const std::vector<Real> operands = trace_.operands(x);
    x = operands[decide(operands[0], own, thresholds) ? 1 : 2];
  }
  return x;
}

Branches Branches::assuming(Real condition, bool holds) const {
  Branches result = *this;
  result.assumed_[condition.id()] = holds;
  return result;
}

bool Branches::reads_own(Real x) const {
  const Reach reach = trace_.reach(x);
  return origin_ >= 0 && (reach.first_read == origin_ || reach.last_read == origin_);
}

bool Branches::is_indicator(Real x) const {
  const Factor* row = trace_.factor(x);
  if (row == nullptr || row->form != Factor::Form::density || !row->arguments[0].is_scalar()) return false;
  const Primitive* outcome = trace_.primitive(row->arguments[0].scalar());
  return outcome != nullptr && outcome->gives_mask;
}

bool Branches::decide(Real condition, double own, std::set<double>& thresholds) const {
  if (condition.is_known()) return condition.value() != 0;
  const Primitive& primitive = *trace_.primitive(condition);
  const std::vector<Real> x = trace_.operands(condition);
  const bool is_logical = primitive.gives_mask && primitive.mask_operands != 0;
  const auto is_fixed = [&](const Reach& reach) { return reach.truth() && (!forwards_ || reach.reads == 0); };
  if (!is_logical && !reads_own(condition)) {
    if (const auto found = assumed_.find(condition.id()); found != assumed_.end()) return found->second;
    if (!is_fixed(trace_.reach(condition))) throw Undecided{condition};
    return trace_.reach(condition).value != 0;
  }
  std::vector<double> values;
  for (const Real operand : x) {
    if (is_logical) {
      values.push_back(decide(operand, own, thresholds) ? 1 : 0);
    } else if (primitive.gives_mask && trace_.origin_of(operand) == origin_) {
      values.push_back(own);
    } else if (primitive.gives_mask && !reads_own(operand) && is_fixed(trace_.reach(operand))) {
      values.push_back(trace_.reach(operand).value);
      if (std::isfinite(values.back())) thresholds.insert(values.back());
    } else {
      throw Obstacle{"the program branches on it, and not by comparing it with a fixed number"};
    }
  }
  return primitive.evaluate(values.data()) != 0;
}

}  // namespace warpfrog::stan
