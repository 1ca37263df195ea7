#include "models/stan/observed/prior.hpp"

#include <algorithm>
#include <cmath>

#include "models/library/distributions/univariate.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/drawer.hpp"
#include "models/stan/observed/roles.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

// The prior's streams lie apart from those of generated quantities and of predictive draws.
constexpr double first_prior_stream = 0x1p51;
constexpr int max_generations = 500;

// Whether the family's support is exactly the set that the constraint allows.
bool fits_form(std::string_view family, Constraint::Form form) {
  switch (form) {
    case Constraint::Form::simplex: return family == "dirichlet";
    case Constraint::Form::cholesky_factor_corr: return family == "lkj_corr_cholesky";
    case Constraint::Form::corr_matrix: return family == "lkj_corr";
    case Constraint::Form::cov_matrix: return family.ends_with("wishart");
    case Constraint::Form::cholesky_factor_cov: return family.ends_with("wishart_cholesky");
    case Constraint::Form::elementwise:
      return family.starts_with("multi_normal") || family.starts_with("multi_student_t");
    default: return false;
  }
}

struct NotAncestral {};

// Returns the prior's rows. Throws NotAncestral if the prior has anything else but constants.
std::vector<Factor> exact_rows(const Attribution& attribution) {
  const LabelledTrace& trace = attribution.trace();
  if (std::ranges::any_of(attribution.jacobian(), &Share::statement)) throw NotAncestral();
  std::vector<Factor> rows;
  for (const Share& share : attribution.prior()) {
    const std::optional<bool> counts = trace.reach(share.condition).truth();
    if (!counts) throw NotAncestral();
    const Factor* row = trace.factor(share.value);
    const bool is_density = row != nullptr && row->form == Factor::Form::density;
    if (!*counts ||
        (!trace.reach(share.value).varies && (!is_density || !trace.reaches().of(row->arguments[0]).varies)))
      continue;
    if (!is_density || share.weight.value() != 1) throw NotAncestral();
    rows.push_back(*row);
  }
  return rows;
}

class Ancestry {
 public:
  // Without `is_exact`, anything that prevents an exact draw of the prior is skipped, or gives NaN.
  Ancestry(const LabelledTrace& trace, std::span<const Factor> rows, bool is_exact)
      : trace_(trace),
        is_exact_(is_exact),
        copy_(trace.copier(false, [this](NodeId input) { return free_number(input); })),
        drawer_(trace.model()),
        unit_of_(trace.model().dimension(), -1),
        free_(unit_of_.size()) {
    drawer_.restart(Graph::input(0), Graph::input(1) + first_prior_stream);
    for (const Factor& row : rows) {
      // A user's density may not be normalised, and may not match their `_rng` function.
      if ((row.density->is_users() || !rows_.emplace(key_of(row.arguments[0]), &row).second) && is_exact)
        throw NotAncestral();
    }
    for (const ParameterPart& part : trace.parameters()) attempt([&] { list_units(part); });
    if (!rows_.empty() && is_exact) throw NotAncestral();
  }

  Real free_number(NodeId input) {
    if (!free_[input]) attempt([&] { draw_unit(input); });
    // The NaN is a node, so that distributions that read it give NaN too instead of throwing.
    return free_[input] ? *free_[input] : Graph::input(1) + not_a_number;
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

  template <class Work>
  void attempt(Work work) {
    try {
      work();
    } catch (const NotAncestral&) {
      if (is_exact_) throw;
    }
  }

  void draw_unit(NodeId input) {
    if (unit_of_[input] < 0 || generations_ == max_generations) throw NotAncestral();
    Unit& unit = units_[unit_of_[input]];
    if (std::exchange(unit.is_begun, true)) throw NotAncestral();
    const Override generations(generations_, generations_ + 1);
    const std::vector<Real> drawn = unit.value.is_scalar() ? draw_element(unit) : draw_jointly(unit);
    for (std::size_t i = 0; i < drawn.size(); ++i) free_[unit.free[i].id()] = drawn[i];
  }

  void list_units(const ParameterPart& part) {
    const Value& value = part.value;
    if (value.kind() == Kind::integer) throw NotAncestral();
    const bool is_elementwise = part.constraint.form == Constraint::Form::elementwise;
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
    return free_numbers(
        {Constraint::Form::elementwise, copy_setting(whole.lower, at), copy_setting(whole.upper, at),
         copy_setting(whole.offset, at), copy_setting(whole.multiplier, at)},
        x)[0];
  }

  std::vector<Real> draw_element(const Unit& unit) {
    Bounds declared = declared_bounds(unit.part->constraint, unit.first_element);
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
    if (cut(law, declared) && is_exact_ && !is_fixed(law)) throw NotAncestral();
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
    if (constraint.form != Constraint::Form::elementwise) {
      return free_numbers(constraint,
                          {unit.value.kind(), {unit.value.dims().begin(), unit.value.dims().end()}, draw});
    }
    for (int i = 0; i < std::ssize(draw); ++i) draw[i] = unconstrain_element(unit, i, draw[i]);
    return draw;
  }

  Law law_of(const Unit& unit) {
    Law law = copy_law(*unit.row, copy_);
    Graph::current()->set_site(unit.row->site);
    return law;
  }

  // The mass that a bound removes must be the same in every draw, or it would reweight the ancestors.
  static bool is_fixed(const Law& law) {
    return std::ranges::all_of(law.arguments, &Value::is_known) && law.bounds.lower.value_or(0).is_known() &&
           law.bounds.upper.value_or(0).is_known();
  }

  // Narrows a law to the declared bounds, and returns whether they may remove any of its mass.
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

  const LabelledTrace& trace_;
  bool is_exact_;
  Copier copy_;
  Drawer drawer_;
  // The rows that no unit has taken yet, keyed by the first node of their outcome.
  std::map<NodeId, const Factor*> rows_;
  std::vector<Unit> units_;
  std::vector<int> unit_of_;
  std::vector<std::optional<Real>> free_;
  int generations_ = 0;
};

}  // namespace

std::optional<Graph> trace_prior_starts(const Model& model) try {
  Roles roles(model);
  const std::vector<Factor> rows = roles.prior_rows();
  Graph graph(2);
  const Graph::Scope scope(graph);
  Ancestry ancestry(roles.trace(), rows, false);
  for (NodeId input = 0; input < model.dimension(); ++input) graph.add_output(ancestry.free_number(input));
  graph.truncate(0, 0);
  return graph;
} catch (const UserError&) {
  return {};
}

std::optional<Graph> trace_ancestral_draw(const Attribution& attribution) {
  Graph graph(2);
  const Graph::Scope scope(graph);
  try {
    const std::vector<Factor> rows = exact_rows(attribution);
    Ancestry ancestry(attribution.trace(), rows, true);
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
