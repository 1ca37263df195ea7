#include "models/graph/evaluate.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "models/graph/arrays.hpp"
#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

class Evaluator {
 public:
  Evaluator(const Graph& graph, std::span<const double> inputs)
      : graph_(graph), values_(graph.size()), adjoints_(graph.size()) {
    std::copy_n(inputs.begin(), graph.inputs(), values_.begin());
    for (NodeId id = graph.inputs(); id < graph.size(); ++id) {
      if (graph.node(id).rows <= 0) forward(id);
    }
  }

  double value(Real x) const { return x.is_known() ? x.value() : values_[x.id()]; }

  // An array holds only if every row does.
  bool holds(Real truth) {
    if (graph_.rows(truth) <= 0) return value(truth) != 0;
    bool always = true;
    for_each_row(truth.id(), [&](const Row&, int) { always &= value(truth) != 0; });
    return always;
  }

  void add_adjoint(Real x, double amount) {
    if (!x.is_known()) adjoints_[x.id()] += amount;
  }

  std::vector<double> gradient() {
    for (NodeId id = graph_.size() - 1; id >= graph_.inputs(); --id) {
      if (graph_.node(id).primitive == &operations::block) {
        backward_block(id);
      } else if (graph_.node(id).primitive == &operations::array_total) {
        backward_rows(id);
      } else if (graph_.node(id).rows <= 0) {
        backward(id);
      }
    }
    return {adjoints_.begin(), adjoints_.begin() + graph_.inputs()};
  }

 private:
  // A Row lists, in order, the array nodes that one array needs. Each holds one row's value at a time.
  struct RowNode {
    NodeId id;
    const Series<double>* column;
    const Series<int>* positions;
  };
  using Row = std::vector<RowNode>;

  Row row_of(NodeId last) const {
    Row row;
    for (std::set<NodeId> pending{last}; !pending.empty();) {
      const NodeId id = pending.extract(std::prev(pending.end())).value();
      const Primitive* primitive = graph_.node(id).primitive;
      row.push_back({id, primitive == &operations::column ? &graph_.arrays().numbers(id) : nullptr,
                     primitive == &operations::gather ? &graph_.arrays().positions(id) : nullptr});
      for (const Real operand : graph_.operands(id)) {
        if (graph_.rows(operand) > 0) pending.insert(operand.id());
      }
    }
    std::reverse(row.begin(), row.end());
    return row;
  }

  Real gathered(const RowNode& node, int index) const {
    return graph_.operands(node.id)[(*node.positions)[index]];
  }

  template <class Visit>
  void for_each_row(NodeId array, Visit visit) {
    const Row row = row_of(array);
    for (int index = 0; index < graph_.node(array).rows; ++index) {
      for (const RowNode& node : row) {
        if (node.column) {
          values_[node.id] = (*node.column)[index];
        } else if (node.positions) {
          values_[node.id] = value(gathered(node, index));
        } else {
          forward(node.id);
        }
      }
      visit(row, index);
    }
  }

  void backward_rows(NodeId total) {
    if (adjoints_[total] == 0) return;
    const NodeId array = graph_.operands(total)[0].id();
    for_each_row(array, [&](const Row& row, int index) {
      adjoints_[array] = adjoints_[total];
      for (auto node = row.rbegin(); node != row.rend(); ++node) {
        node->positions ? add_adjoint(gathered(*node, index), adjoints_[node->id]) : backward(node->id);
        adjoints_[node->id] = 0;
      }
    });
  }

  void load_operands(NodeId id) {
    numbers_.clear();
    for (const Real operand : graph_.operands(id)) numbers_.push_back(value(operand));
  }

  void forward(NodeId id) {
    const Primitive& primitive = *graph_.node(id).primitive;
    if (&primitive == &operations::block_result) return;
    if (&primitive == &operations::array_total) {
      const Real array = graph_.operands(id)[0];
      return for_each_row(array.id(), [&](const Row&, int) { values_[id] += value(array); });
    }
    load_operands(id);
    if (&primitive == &operations::block) {
      const Block& block = graph_.block(id);
      scratch_[id].resize(block.scratch);
      block.forward(block, {numbers_.data(), values_.data() + id + 1, scratch_[id].data(), nullptr, nullptr});
    } else {
      values_[id] = operations::evaluate(primitive, numbers_);
    }
  }

  void backward(NodeId id) {
    const Primitive& primitive = *graph_.node(id).primitive;
    if (adjoints_[id] == 0 || primitive.partial == nullptr) return;
    const auto operands = graph_.operands(id);
    known_operands_.clear();
    for (const Real operand : operands) known_operands_.push_back(Real::data(value(operand)));
    for (int i = 0; i < std::ssize(operands); ++i) {
      // A column is data, by which some functions have no derivative.
      if (operands[i].is_known() || graph_.node(operands[i].id()).primitive == &operations::column) continue;
      const double partial = primitive.partial(i, known_operands_.data(), Real::data(values_[id])).value();
      if (partial != 0 || !primitive.discards) add_adjoint(operands[i], adjoints_[id] * partial);
    }
  }

  void backward_block(NodeId id) {
    const Block& block = graph_.block(id);
    double* result_adjoints = adjoints_.data() + id + 1;
    if (std::all_of(result_adjoints, result_adjoints + block.results, [](double a) { return a == 0; }))
      return;
    load_operands(id);
    std::vector<double> adjoints(numbers_.size());
    block.backward(block, {numbers_.data(), values_.data() + id + 1, scratch_[id].data(), result_adjoints,
                           adjoints.data()});
    for (std::size_t i = 0; i < adjoints.size(); ++i) add_adjoint(graph_.operands(id)[i], adjoints[i]);
  }

  const Graph& graph_;
  std::vector<double> values_, adjoints_, numbers_;
  std::vector<Real> known_operands_;
  std::map<NodeId, std::vector<double>> scratch_;
};

}  // namespace

Evaluation evaluate(const Graph& graph, std::span<const double> inputs, bool with_gradient) {
  Evaluator evaluator(graph, inputs);
  Evaluation result;
  for (const Graph::Term& term : graph.terms()) {
    if (evaluator.value(term.condition) == 0) continue;
    result.total += evaluator.value(term.value);
    evaluator.add_adjoint(term.value, 1);
  }
  for (const Real holds : graph.requirements()) {
    if (!evaluator.holds(holds)) result.total = std::numeric_limits<double>::quiet_NaN();
  }
  for (const Real output : graph.outputs()) result.outputs.push_back(evaluator.value(output));
  if (with_gradient) result.gradient = evaluator.gradient();
  return result;
}

}  // namespace warpfrog
