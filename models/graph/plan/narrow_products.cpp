#include "models/graph/plan/narrow_products.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/graph/operations.hpp"

namespace warpfrog::plan {
namespace {

namespace op = operations;

constexpr int fewest_columns = 8;
constexpr int fewest_rows = 32;
// Each product copies its data. Past this many rows, a column that other nodes also read is not copied.
constexpr int most_copied_rows = 100'000;

// A predictor is a sum in the loop's body: a matrix product, plus other nodes.
struct Predictor {
  Column product;
  std::vector<Real> others;
  int input = 0;
};

class Separator {
 public:
  explicit Separator(Loop& loop) : loop_(loop), body_(loop.body), uses_(body_.size()) {
    count_uses();
    std::vector<bool> is_inner(body_.size());
    for (NodeId id = body_.size() - 1; id >= body_.inputs(); --id) {
      if (uses_[id] == 0 || body_.node(id).primitive != &op::add) continue;
      for (const Real x : body_.operands(id)) {
        if (is_only_here(x, op::add)) is_inner[x.id()] = true;
      }
      if (is_inner[id]) continue;
      Predictor predictor{.product = {.is_narrow = true}};
      for (const Real x : body_.operands(id)) collect(x, predictor);
      if (std::ssize(predictor.product.matrix) >= fewest_columns)
        predictors_.emplace(id, std::move(predictor));
    }
  }

  std::size_t coefficients() const {
    std::size_t count = 0;
    for (const auto& [id, predictor] : predictors_) count += predictor.product.matrix.size();
    return count;
  }

  void rebuild() {
    count_uses();
    std::vector<Column> columns;
    std::vector<Real> copies(body_.size());
    const auto add_column = [&](Column& column) {
      columns.push_back(std::move(column));
      return static_cast<int>(columns.size()) - 1;
    };
    for (int k = 0; k < body_.inputs(); ++k) {
      if (uses_[k] > 0) copies[k] = Graph::input(add_column(loop_.columns[k]));
    }
    for (auto& [id, predictor] : predictors_) predictor.input = add_column(predictor.product);

    Graph body(static_cast<int>(columns.size()));
    const Graph::Scope scope(body);
    const auto copy = [&](Real x) { return x.is_known() ? x : copies[x.id()]; };
    for (NodeId id = body_.inputs(); id < body_.size(); ++id) {
      if (uses_[id] == 0) continue;
      std::vector<Real> operands;
      for (const Real x : operands_of(id)) operands.push_back(copy(x));
      if (const auto found = predictors_.find(id); found != predictors_.end()) {
        copies[id] = Graph::input(found->second.input);
        for (const Real x : operands) copies[id] += x;
      } else {
        copies[id] = body.add_node(*body_.node(id).primitive, operands);
      }
    }
    loop_.result = copy(loop_.result);
    loop_.holds = copy(loop_.holds);
    loop_.columns = std::move(columns);
    loop_.body = std::move(body);
  }

 private:
  std::span<const Real> operands_of(NodeId id) const {
    const auto found = predictors_.find(id);
    return found == predictors_.end() ? body_.operands(id) : found->second.others;
  }

  void count_uses() {
    std::ranges::fill(uses_, 0);
    const auto count = [&](Real x) {
      if (!x.is_known()) ++uses_[x.id()];
    };
    count(loop_.result);
    count(loop_.holds);
    for (NodeId id = body_.size() - 1; id >= 0; --id) {
      if (uses_[id] > 0) std::ranges::for_each(operands_of(id), count);
    }
  }

  bool is_only_here(Real x, const Primitive& primitive) const {
    return !x.is_known() && uses_[x.id()] == 1 && body_.node(x.id()).primitive == &primitive;
  }

  const Column* column(Real x) const {
    return !x.is_known() && x.id() < body_.inputs() ? &loop_.columns[x.id()] : nullptr;
  }

  // Adds a column to `product` if `data` is a column of numbers and `coefficient` a slot that all rows share.
  bool add_column(Real data, Real coefficient, Column& product) const {
    const Column *numbers = column(data), *slots = column(coefficient);
    if (numbers == nullptr || !numbers->is_number() || slots == nullptr || !slots->nodes.is_uniform())
      return false;
    if (uses_[data.id()] > 1 && loop_.size > most_copied_rows) return false;
    if (!std::ranges::all_of(numbers->numbers.entries(), [](double x) { return std::isfinite(x); }))
      return false;
    product.matrix.push_back(numbers->numbers);
    product.coefficients.push_back(slots->nodes[0]);
    return true;
  }

  void collect(Real summand, Predictor& predictor) const {
    if (is_only_here(summand, op::add)) {
      for (const Real x : body_.operands(summand.id())) collect(x, predictor);
      return;
    }
    if (is_only_here(summand, op::multiply)) {
      const std::span<const Real> x = body_.operands(summand.id());
      if (add_column(x[0], x[1], predictor.product) || add_column(x[1], x[0], predictor.product)) return;
    }
    predictor.others.push_back(summand);
  }

  Loop& loop_;
  const Graph& body_;
  std::vector<int> uses_;
  std::map<NodeId, Predictor> predictors_;
};

}  // namespace

void separate_narrow_products(Loop& loop, std::size_t most_held) {
  if (loop.kind != Loop::Kind::term || loop.size < fewest_rows) return;
  Separator separator(loop);
  if (separator.coefficients() > most_held) separator.rebuild();
}

}  // namespace warpfrog::plan
