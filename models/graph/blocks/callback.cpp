#include "models/graph/blocks/callback.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "models/graph/arrays.hpp"
#include "models/graph/block.hpp"
#include "models/graph/checks.hpp"
#include "models/graph/differentiate.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
// A body's size is limited because it is compiled as straight-line code.
constexpr NodeId max_body_nodes = 200000;

// A placeholder stands for a callback's argument. Its operand is data, so that no two are shared.
constexpr Primitive placeholder_primitive{.evaluate = [](const double*) { return not_a_number; },
                                          .partial = [](int, const Real*, Real) { return Real(0); }};

// Puts back a graph's condition, terms and requirements, even if the callback throws. Meanwhile nothing is
// traced as an array.
class Restorer {
 public:
  explicit Restorer(Graph& graph) : graph_(graph) {
    if (has_arrays()) graph_.arrays().pause();
  }
  Restorer(const Restorer&) = delete;
  Restorer& operator=(const Restorer&) = delete;
  ~Restorer() {
    if (has_arrays()) graph_.arrays().resume();
    graph_.truncate(terms_, requirements_);
    graph_.set_condition(condition_);
    graph_.set_site(site_);
  }

  std::vector<Real> new_requirements() const {
    return {graph_.requirements().begin() + static_cast<std::ptrdiff_t>(requirements_),
            graph_.requirements().end()};
  }

 private:
  bool has_arrays() const { return graph_.min_array_rows() != Graph::no_arrays; }

  Graph& graph_;
  std::size_t terms_ = graph_.terms().size(), requirements_ = graph_.requirements().size();
  Real condition_ = graph_.condition();
  Site site_ = graph_.site();
};

// Gives an index to each value that a body captures from outside. A node gets one index however often it is
// read, but data gets one for each use: sharing equal values would make the code depend on the data.
class Captures {
 public:
  void add(Real x) {
    if (x.is_literal() || (!x.is_known() && !places_.emplace(x.id(), 0).second)) return;
    (x.is_known() ? data_ : nodes_).push_back(x);
  }

  // Fills `captured` with the parameters first and the data last. Returns the number of parameters.
  int arrange(std::vector<Real>& captured) {
    const auto constants = std::stable_partition(nodes_.begin(), nodes_.end(), has_derivative);
    for (int k = 0; k < std::ssize(nodes_); ++k) places_[nodes_[k].id()] = k;
    next_datum_ = static_cast<int>(nodes_.size());
    captured = nodes_;
    captured.insert(captured.end(), data_.begin(), data_.end());
    return static_cast<int>(constants - nodes_.begin());
  }

  // Data must be asked for in the order that it was added.
  int place(Real x) { return x.is_known() ? next_datum_++ : places_.at(x.id()); }

 private:
  std::vector<Real> nodes_, data_;
  std::unordered_map<NodeId, int> places_;
  int next_datum_ = 0;
};

void check_size(std::size_t nodes) {
  if (nodes > max_body_nodes) {
    throw Untraceable(
        fmt::format("the function of a solver, or a loop of unknown length, has more than {} operations with "
                    "its derivatives",
                    max_body_nodes));
  }
}

std::vector<Real> find_partials(TracedCallback::Body& body, std::span<const Real> values,
                                std::vector<bool> varies, bool feeds_back) {
  const int columns = body.variables + body.parameters;
  varies.resize(columns, true);
  for (;;) {
    std::vector<InputRole> roles(body.graph.inputs(), InputRole::constant);
    for (int j = 0; j < columns; ++j) roles[j] = varies[j] ? InputRole::active : InputRole::constant;
    std::vector<Real> partials;
    bool spread = false;
    for (int i = 0; i < body.values; ++i) {
      const std::vector<Real> row = differentiate(body.graph, values[i], roles);
      check_size(body.graph.size());
      partials.insert(partials.end(), row.begin(), row.begin() + columns);
      if (!feeds_back || varies[i] ||
          std::all_of(row.begin(), row.end(), [](Real x) { return x.is_literal(0); }))
        continue;
      varies[i] = spread = true;
      roles[i] = InputRole::active;
    }
    if (!spread) return partials;
  }
}

}  // namespace

bool has_derivative(Real x) {
  if (x.is_known()) return false;
  const Primitive* primitive = Graph::current()->node(x.id()).primitive;
  // The total of an array has no rule of its own, but a block receives it as an ordinary sum.
  return primitive == &operations::input || primitive == &operations::array_total ||
         operations::is_differentiable(*primitive);
}

TracedCallback::TracedCallback(int arguments, const VectorFunction& callback)
    : outer_(*Graph::current()), first_(outer_.size()), arguments_(arguments), inside_(arguments, true) {
  std::vector<Real> placeholders(arguments);
  for (Real& x : placeholders) x = outer_.add_node(placeholder_primitive, std::vector{Real::data(0)});
  const Restorer restorer(outer_);
  results_ = callback(placeholders);
  requirements_ = restorer.new_requirements();
  may_print_ = std::erase_if(requirements_, [&](Real x) { return checks::is(outer_, x, checks::print); }) > 0;
  may_fault_ =
      std::ranges::any_of(requirements_, [&](Real x) { return checks::is(outer_, x, checks::fault); });
  for (NodeId id = first_ + arguments; id < outer_.size(); ++id) {
    const auto operands = outer_.operands(id);
    inside_.push_back(std::any_of(operands.begin(), operands.end(), [&](Real x) { return is_inside(x); }));
  }
}

// Returns, in order, the nodes that `roots` need and that depend on a placeholder, except placeholders.
std::vector<NodeId> TracedCallback::find_needed(std::span<const Real> roots) const {
  std::vector<bool> read(inside_.size());
  const auto mark = [&](std::span<const Real> operands) {
    for (const Real x : operands) {
      if (is_inside(x)) read[x.id() - first_] = true;
    }
  };
  mark(roots);
  std::vector<NodeId> needed;
  for (int k = static_cast<int>(read.size()) - 1; k >= arguments_; --k) {
    if (!read[k]) continue;
    needed.push_back(first_ + k);
    mark(outer_.operands(first_ + k));
  }
  std::reverse(needed.begin(), needed.end());
  return needed;
}

TracedCallback::Body TracedCallback::extract(std::vector<bool> varies, bool feeds_back) const {
  std::vector<Real> roots = results_;
  roots.insert(roots.end(), requirements_.begin(), requirements_.end());
  const std::vector<NodeId> needed = find_needed(roots);
  check_size(needed.size());

  Captures captures;
  const auto capture = [&](std::span<const Real> operands) {
    for (const Real x : operands) {
      if (!is_inside(x)) captures.add(x);
    }
  };
  for (const NodeId id : needed) capture(outer_.operands(id));
  capture(roots);
  Body body{Graph(0), {}, static_cast<int>(results_.size()), static_cast<int>(varies.size()), 0};
  body.parameters = captures.arrange(body.captured);
  const int captured = static_cast<int>(body.captured.size());
  check_size(captured);
  body.graph = Graph(arguments_ + captured);

  const Graph::Scope scope(body.graph);
  std::vector<Real> copies(inside_.size());
  for (int i = 0; i < arguments_; ++i) copies[i] = Graph::input(i < body.variables ? i : i + captured);
  const auto translate = [&](std::span<const Real> operands) {
    std::vector<Real> translated;
    for (const Real x : operands) {
      translated.push_back(x.is_literal() ? x
                           : is_inside(x) ? copies[x.id() - first_]
                                          : Graph::input(body.variables + captures.place(x)));
    }
    return translated;
  };
  for (const NodeId id : needed) {
    const Primitive& primitive = *outer_.node(id).primitive;
    const std::vector<Real> x = translate(outer_.operands(id));
    if (&primitive == &operations::block) {
      copies[id - first_] = Real::node(body.graph.add_block(outer_.block(id), x));
    } else if (&primitive == &operations::block_result) {
      copies[id - first_] = Real::node(x[0].id() + id - outer_.operands(id)[0].id());
    } else {
      copies[id - first_] = body.graph.add_node(primitive, x);
    }
  }

  roots = translate(roots);
  const std::vector<Real> partials = find_partials(body, roots, std::move(varies), feeds_back);
  Real holds = 1;
  for (std::size_t k = body.values; k < roots.size(); ++k) holds = holds && roots[k];
  for (int i = 0; i < body.values; ++i)
    body.graph.add_output(i == 0 ? select(holds, roots[i], not_a_number) : roots[i]);
  for (const Real partial : partials) body.graph.add_output(partial);
  return body;
}

}  // namespace warpfrog
