#include "models/graph/evaluate.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

class Evaluator {
 public:
  Evaluator(const Graph& graph, std::span<const double> inputs)
      : graph_(graph), values_(graph.size()), adjoints_(graph.size()) {
    std::copy_n(inputs.begin(), graph.inputs(), values_.begin());
    for (NodeId id = graph.inputs(); id < graph.size(); ++id) forward(id);
  }

  double value(Real x) const { return x.is_known() ? x.value() : values_[x.id()]; }

  void add_adjoint(Real x, double amount) {
    if (!x.is_known()) adjoints_[x.id()] += amount;
  }

  std::vector<double> gradient() {
    for (NodeId id = graph_.size() - 1; id >= graph_.inputs(); --id) {
      if (graph_.node(id).primitive == &operations::block) {
        backward_block(id);
      } else if (adjoints_[id] != 0 && graph_.node(id).primitive->partial != nullptr) {
        backward(id);
      }
    }
    return {adjoints_.begin(), adjoints_.begin() + graph_.inputs()};
  }

 private:
  void load_operands(NodeId id) {
    numbers_.clear();
    for (const Real operand : graph_.operands(id)) numbers_.push_back(value(operand));
  }

  void forward(NodeId id) {
    const Primitive& primitive = *graph_.node(id).primitive;
    if (&primitive == &operations::block_result) return;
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
    const auto operands = graph_.operands(id);
    std::vector<Real> x;
    for (const Real operand : operands) x.push_back(Real::data(value(operand)));
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i].is_known()) continue;
      const double partial = primitive.partial(i, x.data(), Real::data(values_[id])).value();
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
  std::map<NodeId, std::vector<double>> scratch_;
};

}  // namespace

Evaluation evaluate(const Graph& graph, std::span<const double> inputs) {
  Evaluator evaluator(graph, inputs);
  Evaluation result;
  for (const Graph::Term& term : graph.terms()) {
    if (evaluator.value(term.condition) == 0) continue;
    result.total += evaluator.value(term.value);
    evaluator.add_adjoint(term.value, 1);
  }
  for (const Real holds : graph.requirements()) {
    if (evaluator.value(holds) == 0) result.total = std::numeric_limits<double>::quiet_NaN();
  }
  for (const Real output : graph.outputs()) result.outputs.push_back(evaluator.value(output));
  result.gradient = evaluator.gradient();
  return result;
}

}  // namespace warpfrog
