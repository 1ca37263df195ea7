#include "models/graph/integers/summands.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "models/graph/checks.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

namespace op = operations;

// How many additions and branches one step of an accumulation may have.
constexpr int max_step_depth = 8;

class Splitter {
 public:
  Splitter(Graph& graph, int first_integer) : graph_(graph), first_integer_(first_integer) {}

  std::vector<Real> run() {
    for (const Real holds : split_requirements(graph_)) {
      // A value that meets a fault must stay open to the chain, so that the density then reports it.
      if (checks::is(graph_, holds, checks::fault) || checks::is(graph_, holds, checks::print)) continue;
      if (varies(holds)) summands_.push_back(select(holds, 0, -HUGE_VAL));
    }
    for (const Graph::Term& term : graph_.terms()) {
      for (parts_ = {{term.value, 1, term.condition}}; !parts_.empty();) {
        const Part part = parts_.back();
        parts_.pop_back();
        if (!varies(part.value) && !varies(part.condition)) continue;
        if (!varies(part.value) || !split(part))
          summands_.push_back(select(part.condition, part.weight * part.value, 0));
      }
    }
    return std::move(summands_);
  }

 private:
  // No integer changes the weight.
  struct Part {
    Real value, weight, condition;
  };

  bool varies(Real x) {
    for (auto id = static_cast<NodeId>(varies_.size()); id <= x.id(); ++id) {
      const bool reads =
          std::ranges::any_of(graph_.operands(id), [&](Real y) { return !y.is_known() && varies_[y.id()]; });
      varies_.push_back(reads || (id >= first_integer_ && id < graph_.inputs()));
      is_split_.push_back(false);
    }
    return !x.is_known() && varies_[x.id()];
  }

  const Primitive* primitive_of(Real x) const {
    return x.is_known() ? nullptr : graph_.node(x.id()).primitive;
  }

  // A copy, since new nodes move the graph's own.
  std::vector<Real> operands_of(Real x) const {
    return {graph_.operands(x.id()).begin(), graph_.operands(x.id()).end()};
  }

  // A node is split only once, or sums that share their operands could give exponentially many parts.
  bool split(const Part& part) {
    if (is_split_[part.value.id()]) return false;
    is_split_[part.value.id()] = true;
    const Primitive* primitive = primitive_of(part.value);
    const std::vector<Real> x = operands_of(part.value);
    const auto push = [&](Real value, Real factor) {
      parts_.push_back({value, part.weight * factor, part.condition});
    };
    const auto push_product = [&](Real a, Real b) {
      varies(a) && varies(b) ? push(a * b, 1) : varies(a) ? push(a, b) : push(b, a);
    };
    if (primitive == &op::add || primitive == &op::sum) {
      for (const Real each : x) push(each, 1);
    } else if (primitive == &op::subtract || primitive == &op::negate) {
      if (x.size() == 2) push(x.front(), 1);
      push(x.back(), -1);
    } else if (primitive == &op::dot || (primitive == &op::multiply && varies(x[0]) != varies(x[1]))) {
      for (std::size_t i = 0; i < x.size(); i += 2) push_product(x[i], x[i + 1]);
    } else if (primitive == &op::divide && !varies(x[1])) {
      push(x[0], inv(x[1]));
    } else if (primitive == &op::shortcut) {
      push(x[0], 1);  // the quick way has no parts
    } else if (primitive == &op::select) {
      return split_branch(part, x);
    } else {
      return false;
    }
    return true;
  }

  // `if (z[i]) total += a; else total += b;` is the earlier total, plus a choice between a and b.
  bool split_branch(const Part& part, const std::vector<Real>& x) {
    if (!varies(x[0])) {
      parts_.push_back({x[1], part.weight, part.condition && x[0]});
      parts_.push_back({x[2], part.weight, part.condition && !x[0]});
      return true;
    }
    Real earlier = x[2];
    for (int depth = 0; depth < max_step_depth && varies(earlier); ++depth) {
      if (const std::optional<Real> step = excess(part.value, earlier, max_step_depth)) {
        parts_.push_back({earlier, part.weight, part.condition});
        summands_.push_back(select(part.condition, part.weight * *step, 0));
        return true;
      }
      const Primitive* primitive = primitive_of(earlier);
      if (primitive != &op::add && primitive != &op::subtract && primitive != &op::select) break;
      earlier = operands_of(earlier)[primitive == &op::select ? 2 : 0];
    }
    return false;
  }

  // `total - earlier`, if every branch of `total` adds something to `earlier`.
  std::optional<Real> excess(Real total, Real earlier, int depth) const {
    if (identical(total, earlier)) return 0;
    if (depth == 0 || total.id() < earlier.id()) return std::nullopt;
    const Primitive* primitive = primitive_of(total);
    if (primitive != &op::add && primitive != &op::subtract && primitive != &op::select) return std::nullopt;
    const std::vector<Real> x = operands_of(total);
    const std::optional<Real> first = excess(x[primitive == &op::select ? 1 : 0], earlier, depth - 1);
    if (!first) return std::nullopt;
    if (primitive != &op::select) return primitive == &op::add ? *first + x[1] : *first - x[1];
    const std::optional<Real> second = excess(x[2], earlier, depth - 1);
    return second ? std::optional(select(x[0], *first, *second)) : std::nullopt;
  }

  Graph& graph_;
  int first_integer_;
  std::vector<bool> varies_, is_split_;
  std::vector<Part> parts_;
  std::vector<Real> summands_;
};

}  // namespace

std::vector<Real> split_into_summands(Graph& graph, int first_integer) {
  return Splitter(graph, first_integer).run();
}

std::vector<Real> split_requirements(const Graph& graph) {
  std::vector<Real> conditions;
  std::vector<bool> seen(graph.size());
  std::vector<Real> pending(graph.requirements().rbegin(), graph.requirements().rend());
  while (!pending.empty()) {
    const Real holds = pending.back();
    pending.pop_back();
    if (!holds.is_known() && seen[holds.id()]) continue;
    if (!holds.is_known()) seen[holds.id()] = true;
    if (!holds.is_known() && graph.node(holds.id()).primitive == &op::logical_and) {
      pending.insert(pending.end(), graph.operands(holds.id()).rbegin(), graph.operands(holds.id()).rend());
    } else {
      conditions.push_back(holds);
    }
  }
  return conditions;
}

}  // namespace warpfrog
