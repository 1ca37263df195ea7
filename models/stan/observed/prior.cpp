#include "models/stan/observed/prior.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/library/distributions/univariate.hpp"
#include "models/stan/observed/drawer.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

using Form = Constraint::Form;

// Apart from the streams of generated quantities and of predictive draws.
constexpr double first_stream = 0x1p51;
constexpr int max_generations = 500;

std::optional<Real> bound_at(const std::optional<Value>& bound, int element) {
  if (!bound) return {};
  const Real x = (*bound)[element % bound->size()];
  return x.is_known() && std::isinf(x.value()) ? std::nullopt : std::optional(x);
}

Bounds bounds_at(const Constraint& constraint, int element) {
  return {bound_at(constraint.lower, element), bound_at(constraint.upper, element)};
}

bool is_compact(const Constraint& constraint, int element) {
  constexpr Form compact[] = {Form::simplex,
                              Form::unit_vector,
                              Form::row_stochastic_matrix,
                              Form::column_stochastic_matrix,
                              Form::cholesky_factor_corr,
                              Form::corr_matrix};
  const Bounds bounds = bounds_at(constraint, element);
  return (bounds.lower && bounds.upper) || std::ranges::count(compact, constraint.form) > 0;
}

// The distribution whose support is exactly that of a form.
bool fits_form(std::string_view family, Form form) {
  switch (form) {
    case Form::simplex: return family == "dirichlet";
    case Form::cholesky_factor_corr: return family == "lkj_corr_cholesky";
    case Form::corr_matrix: return family == "lkj_corr";
    case Form::cov_matrix: return family.ends_with("wishart");
    case Form::cholesky_factor_cov: return family.ends_with("wishart_cholesky");
    case Form::elementwise:
      return family.starts_with("multi_normal") || family.starts_with("multi_student_t");
    default: return false;
  }
}

struct NotAncestral {};

class Ancestry {
 public:
  explicit Ancestry(const Attribution& attribution)
      : attribution_(attribution),
        trace_(attribution.trace()),
        copy_(trace_.copier(false, [this](NodeId input) { return free_number(input); })),
        drawer_(attribution.model().program()),
        unit_of_(attribution.model().dimension(), -1),
        free_(unit_of_.size()) {
    drawer_.restart(Graph::input(0), Graph::input(1) + first_stream);
    list_rows();
    for (const ParameterPart& part : trace_.parameters()) list_units(part);
    if (!rows_.empty()) throw NotAncestral();
  }

  Real free_number(NodeId input) {
    Unit& unit = units_[unit_of_[input]];
    if (free_[input]) return *free_[input];
    if (std::exchange(unit.is_begun, true) || generations_ == max_generations) throw NotAncestral();
    const Override generations(generations_, generations_ + 1);
    const std::vector<Real> drawn = unit.value.is_scalar() ? draw_element(unit) : draw_jointly(unit);
    for (std::size_t i = 0; i < drawn.size(); ++i) free_[unit.free[i].id()] = drawn[i];
    return *free_[input];
  }

  // Whether the program's other requirements hold.
  Real is_accepted() {
    Real holds = 1;
    for (const Real each : trace_.graph().requirements()) holds = holds && copy_(each);
    return holds;
  }

 private:
  // The elements of a parameter that are drawn together.
  struct Unit {
    const ParameterPart* part;
    int first_element;
    Value value;
    std::span<const Real> free;
    const Factor* row;
    bool is_begun = false;
  };

  static NodeId key_of(const Value& outcome) {
    const auto node = std::ranges::find_if_not(outcome.elements(), &Real::is_known);
    return node == outcome.elements().end() ? -1 : node->id();
  }

  bool is_constant(Real x) const {
    return x.is_known() || (trace_.factor(x) != nullptr && is_constant(trace_.inside(x)));
  }

  void list_rows() {
    if (std::ranges::any_of(attribution_.jacobian(), &Share::statement)) throw NotAncestral();
    for (const Share& share : attribution_.prior()) {
      if (!share.condition.is_known()) throw NotAncestral();
      const Factor* row = trace_.factor(share.value);
      const bool is_density = row != nullptr && row->form == Factor::Form::density;
      if (is_constant(share.value) && (!is_density || row->arguments[0].is_known())) continue;
      // Nothing says that a user's function is normalised, or that it goes with their `_rng`.
      if (!is_density || row->density->is_users() || share.weight.value() != 1 ||
          !rows_.emplace(key_of(row->arguments[0]), row).second) {
        throw NotAncestral();
      }
    }
  }

  void list_units(const ParameterPart& part) {
    const Value& value = part.value;
    if (value.kind() == Kind::integer) throw NotAncestral();
    const bool is_elementwise = part.constraint.form == Form::elementwise;
    const std::vector<int> dims(value.dims().end() - own_rank(value.kind()), value.dims().end());
    const int length = element_count(dims);
    for (int first = 0; first < value.size() && !part.free.empty();) {
      const std::span<const Real> rest = value.elements().subspan(first);
      const Value entry =
          is_elementwise ? Value(rest[0]) : Value(value.kind(), dims, {rest.begin(), rest.begin() + length});
      const auto found = rows_.extract(key_of(entry));
      const Factor* row = found ? found.mapped() : nullptr;
      const Value& outcome = row != nullptr ? row->arguments[0] : entry;
      const std::size_t size = outcome.size();
      if (size > rest.size() || !std::ranges::equal(outcome.elements(), rest.first(size), identical) ||
          (!is_elementwise && outcome.size() != length)) {
        throw NotAncestral();
      }
      const std::size_t free_size = is_elementwise ? size : part.free.size() / (value.size() / length);
      const auto free =
          std::span(part.free).subspan(is_elementwise ? first : first / length * free_size, free_size);
      for (const Real input : free) unit_of_[input.id()] = static_cast<int>(units_.size());
      units_.push_back({&part, first, outcome, free, row});
      first += outcome.size();
    }
  }

  std::optional<Value> copy_setting(const std::optional<Value>& setting, int element) {
    return setting ? std::optional<Value>(copy_((*setting)[element % setting->size()])) : std::nullopt;
  }

  Real unconstrain_element(const Unit& unit, int offset, Real x) {
    const Constraint& whole = unit.part->constraint;
    const int at = unit.first_element + offset;
    return free_numbers({Form::elementwise, copy_setting(whole.lower, at), copy_setting(whole.upper, at),
                         copy_setting(whole.offset, at), copy_setting(whole.multiplier, at)},
                        x)[0];
  }

  std::vector<Real> draw_element(const Unit& unit) {
    Bounds declared = bounds_at(unit.part->constraint, unit.first_element);
    for (std::optional<Real>* bound : {&declared.lower, &declared.upper}) {
      if (*bound) *bound = copy_(**bound);
    }
    if (unit.row == nullptr) {
      if (!declared.lower || !declared.upper || !declared.lower->is_known() || !declared.upper->is_known()) {
        throw NotAncestral();
      }
      return {logit(drawer_.uniform())};
    }
    Law law = law_of(unit);
    if (cut(law, declared) && !is_fixed(law)) throw NotAncestral();
    std::vector<Real> draw = drawer_.generate(law);
    if (draw.empty()) draw = drawer_.invert(law);
    if (draw.empty()) throw NotAncestral();
    return {unconstrain_element(unit, 0, draw[0])};
  }

  std::vector<Real> draw_jointly(const Unit& unit) {
    const Constraint& constraint = unit.part->constraint;
    if (unit.row == nullptr || !fits_form(unit.row->density->family, constraint.form) || constraint.lower ||
        constraint.upper) {
      throw NotAncestral();
    }
    std::vector<Real> draw = drawer_.generate(law_of(unit));
    if (draw.empty()) throw NotAncestral();
    if (constraint.form != Form::elementwise) {
      return free_numbers(constraint,
                          {unit.value.kind(), {unit.value.dims().begin(), unit.value.dims().end()}, draw});
    }
    for (int i = 0; i < std::ssize(draw); ++i) draw[i] = unconstrain_element(unit, i, draw[i]);
    return draw;
  }

  Law law_of(const Unit& unit) {
    Factor row = *unit.row;
    // A copy of the outcome would ask for the very draw that is being made.
    for (Real& x : row.arguments[0].mutable_elements()) x = 0;
    Law law = copy_law(row, copy_);
    Graph::current()->set_site(row.site);
    return law;
  }

  // The mass that a cut removes must be the same in every draw, or it would reweigh the ancestors.
  static bool is_fixed(const Law& law) {
    return std::ranges::all_of(law.arguments, &Value::is_known) && law.bounds.lower.value_or(0).is_known() &&
           law.bounds.upper.value_or(0).is_known();
  }

  // Narrows a law to the declared bounds, and gives whether they may remove any of its mass.
  static bool cut(Law& law, const Bounds& declared) {
    const auto family = std::ranges::find(univariates(), law.density->family, &Univariate::name);
    if (family == univariates().end()) throw NotAncestral();
    std::vector<Real> parameters;
    for (const Value& argument : std::span(law.arguments).subspan(1)) parameters.push_back(argument.scalar());
    const auto [lowest, highest] =
        family->support ? family->support(parameters.data())
                        : decltype(family->support(nullptr)){family->outcome.lower, family->outcome.upper};
    const auto is_within = [](Real low, Real high) {
      return identical(low, high) || (low.is_known() && high.is_known() && low.value() <= high.value());
    };
    Bounds& own = law.bounds;
    const bool cuts_below = declared.lower && !is_within(*declared.lower, own.lower.value_or(lowest));
    const bool cuts_above = declared.upper && !is_within(own.upper.value_or(highest), *declared.upper);
    if (cuts_below) own.lower = fmax(*declared.lower, own.lower.value_or(*declared.lower));
    if (cuts_above) own.upper = fmin(*declared.upper, own.upper.value_or(*declared.upper));
    return cuts_below || cuts_above;
  }

  const Attribution& attribution_;
  const LabelledTrace& trace_;
  Copier copy_;
  Drawer drawer_;
  // By the first node of their outcome, until a unit takes them.
  std::map<NodeId, const Factor*> rows_;
  std::vector<Unit> units_;
  std::vector<int> unit_of_;
  std::vector<std::optional<Real>> free_;
  int generations_ = 0;
};

// The nodes that the prior says something about: what is on the left of its distributions, and all that its
// other terms read.
std::vector<bool> find_governed(const Attribution& attribution) {
  const LabelledTrace& trace = attribution.trace();
  std::vector<bool> governed(trace.graph().size());
  const auto mark = [&](std::span<const Real> numbers) {
    for (const Real x : numbers) {
      if (!x.is_known()) governed[x.id()] = true;
    }
  };
  for (const Share& share : attribution.prior()) mark({{share.value, share.condition}});
  for (NodeId id = trace.graph().size() - 1; id >= 0; --id) {
    if (!governed[id]) continue;
    const Factor* factor = trace.factor(Real::node(id));
    const bool has_subject =
        factor != nullptr && factor->form == Factor::Form::density && !factor->arguments[0].is_known();
    mark(has_subject ? factor->arguments[0].elements() : trace.graph().operands(id));
  }
  return governed;
}

}  // namespace

void require_proper_prior(const Attribution& attribution) {
  const std::vector<bool> governed = find_governed(attribution);
  for (const ParameterPart& part : attribution.trace().parameters()) {
    for (int i = 0; i < std::ssize(part.free); ++i) {
      if (governed[part.free[i].id()] || is_compact(part.constraint, i)) continue;
      throw UserError(fmt::format(
          "the prior is improper: {}'{}' has no distribution and no finite range, so it cannot be drawn. "
          "Give it a prior, or bounds on both sides",
          std::ranges::any_of(part.free, [&](Real x) { return governed[x.id()]; }) ? "part of " : "",
          part.name));
    }
  }
}

std::optional<Graph> trace_ancestral_draw(const Attribution& attribution) {
  Graph graph(2);
  const Graph::Scope scope(graph);
  try {
    Ancestry ancestry(attribution);
    for (NodeId input = 0; input < attribution.model().dimension(); ++input) {
      graph.add_output(ancestry.free_number(input));
    }
    const Real is_accepted = ancestry.is_accepted();
    graph.truncate(0, 0);
    graph.add_output(is_accepted);
  } catch (const NotAncestral&) {
    return {};
  }
  return graph;
}

}  // namespace warpfrog::stan
