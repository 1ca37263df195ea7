#include "models/graph/plan/grouping.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <cmath>
#include <unordered_map>

#include "models/graph/arrays.hpp"
#include "models/graph/block.hpp"
#include "models/graph/hash.hpp"
#include "models/graph/operations.hpp"
#include "models/graph/plan/placement.hpp"

namespace warpfrog::plan {
namespace {

namespace op = operations;

// A shape is a site, followed by a cone in prefix order. Rows share a loop if their shapes are equal.
using Shape = std::vector<std::uint64_t>;

// The other tokens are primitives, each followed by its number of operands.
enum Token : std::uint64_t { number_leaf, slot_leaf, repeated_node };

struct HashShape {
  std::size_t operator()(const Shape& shape) const {
    std::uint64_t hash = 0;
    for (const std::uint64_t token : shape) hash = 31 * hash + token;
    return mix_hash(hash, 0);
  }
};

// A long sum uses four partial sums, since in a single one each addition would wait for the last.
Real add_up(const Primitive& primitive, std::span<const Real> x) {
  const std::size_t step = &primitive == &op::dot ? 2 : 1, ways = x.size() / step > short_sum ? 4 : 1;
  std::array<Real, 4> sums{};
  for (std::size_t i = 0; i < x.size(); i += step)
    sums[i / step % ways] += step == 2 ? x[i] * x[i + 1] : x[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Rebuilds a cone from its shape, with the given leaves.
class Replay {
 public:
  Replay(const Shape& shape, std::span<const Real> leaves, Loop& loop)
      : token_(&shape[1]), leaf_(leaves.data()), loop_(loop) {}

  Real next() {
    const std::uint64_t token = *token_++;
    if (token == number_leaf || token == slot_leaf) return *leaf_++;
    if (token == repeated_node) return built_[*token_++];
    const Primitive& primitive = *std::bit_cast<const Primitive*>(token);
    std::vector<Real> operands(*token_++);
    for (Real& operand : operands) operand = next();
    return built_.emplace_back(combine(primitive, operands));
  }

 private:
  Real combine(const Primitive& primitive, std::span<const Real> operands) {
    if (&primitive == &op::sum || &primitive == &op::dot) return add_up(primitive, operands);
    if (&primitive != &term && &primitive != &constant) return apply(primitive, operands);
    for (const Real holds : operands.subspan(1)) loop_.holds = loop_.holds && holds;
    return operands[0];
  }

  const std::uint64_t* token_;
  const Real* leaf_;
  Loop& loop_;
  std::vector<Real> built_;
};

// Collects a column, storing only one entry for as long as all rows agree.
template <class Entry>
void push_entry(std::vector<Entry>& entries, Entry entry, int row) {
  if (entries.size() == 1 && identical(entries[0], entry)) return;
  if (entries.size() == 1) entries.resize(row, entries[0]);
  entries.push_back(entry);
}

// A literal that every row shares goes into the code. Equal columns become one, so that the body shares
// what is computed from them, but equal scalars of data stay apart: the next data set may differ there.
void build_body(const Shape& shape, const std::vector<bool>& literal, Loop& loop) {
  std::vector<Column> kept;
  std::vector<Real> leaves;
  for (std::size_t k = 0; k < loop.columns.size(); ++k) {
    Column& column = loop.columns[k];
    const bool one_number = column.numbers.is_uniform();
    if (one_number && literal[k]) {
      leaves.emplace_back(column.numbers[0]);
      continue;
    }
    const auto twin = one_number ? kept.end() : std::find(kept.begin(), kept.end(), column);
    leaves.push_back(Graph::input(static_cast<int>(twin - kept.begin())));
    if (twin == kept.end()) kept.push_back(std::move(column));
  }
  loop.columns = std::move(kept);
  loop.body = Graph(static_cast<int>(loop.columns.size()));
  const Graph::Scope scope(loop.body);
  loop.result = Replay(shape, leaves, loop).next();
}

void describe_operands(std::span<const Real> operands, Shape& shape) {
  for (const Real x : operands) {
    shape.insert(shape.end(),
                 {x.is_known(), x.is_known() ? std::bit_cast<std::uint64_t>(x.value()) : x.id()});
  }
}

void describe_block(const Block& block, Shape& shape) {
  shape.insert(shape.end(), block.routine.begin(), block.routine.end());
  shape.push_back(block.cooperative);
  for (const Graph& body : block.bodies) {
    for (NodeId id = 0; id < body.size(); ++id) {
      shape.push_back(std::bit_cast<std::uint64_t>(body.node(id).primitive));
      describe_operands(body.operands(id), shape);
      if (body.node(id).primitive != &op::block) continue;
      shape.insert(shape.end(), body.block(id).sizes.begin(), body.block(id).sizes.end());
      describe_block(body.block(id), shape);
    }
    describe_operands(body.outputs(), shape);
  }
}

class Grouper {
 public:
  Grouper(const Dag& dag, int max_cone)
      : dag_(dag), places_(place_nodes(dag, max_cone)), step_of_(dag.size(), -1) {
    for (NodeId id = dag.graph().inputs(); id < dag.size(); ++id) {
      if (places_[id] != Place::in_cone && dag[id].primitive != &op::block_result) add_row(id);
    }
  }

  std::size_t code_size() const {
    std::size_t tokens = 0;
    for (const Group& group : groups_) tokens += group.shape->size();
    return tokens;
  }

  std::vector<Loop> finish() {
    std::vector<Loop> loops;
    for (Group& group : groups_) {
      std::vector<bool> literal;
      for (Collected& column : group.columns) {
        literal.push_back(column.literal);
        group.loop.columns.push_back(
            column.array >= 0 ? array_column(column.array)
                              : Column{Series(std::move(column.nodes)), Series(std::move(column.numbers))});
      }
      if (group.loop.has_body()) build_body(*group.shape, literal, group.loop);
      loops.push_back(std::move(group.loop));
    }
    return loops;
  }

 private:
  struct Collected {
    std::vector<NodeId> nodes;
    std::vector<double> numbers;
    bool literal = true;
    // The array node that is the whole column, if any.
    NodeId array = -1;
  };

  struct Group {
    const Shape* shape;
    Loop loop;
    std::vector<Collected> columns;
  };

  // Whether an array node is a data matrix times too many slots to unroll.
  bool is_wide_product(NodeId id) const {
    const auto x = dag_[id].operands;
    if (dag_[id].primitive != &op::dot || dag_.length(id) <= max_unrolled_sum) return false;
    for (std::size_t i = 0; i < x.size(); i += 2) {
      if (x[i + 1].is_known() || dag_.rows(x[i + 1]) > 0 || !(x[i].is_known() || dag_.is(x[i], op::column)))
        return false;
      if (!std::ranges::all_of(numbers_of(x[i]).entries(), [](double entry) { return std::isfinite(entry); }))
        return false;
    }
    return true;
  }

  bool is_leaf(Real x) const {
    if (dag_.rows(x) > 0) return dag_.is(x, op::column) || dag_.is(x, op::gather) || is_wide_product(x.id());
    return x.is_known() || places_[x.id()] != Place::in_cone;
  }

  Series<double> numbers_of(Real x) const {
    return x.is_known() ? Series<double>({x.value()}) : dag_.graph().arrays().numbers(x.id());
  }

  Column array_column(NodeId id) const {
    const auto x = dag_[id].operands;
    if (dag_[id].primitive == &op::column) return {.numbers = numbers_of(Real::node(id))};
    if (dag_[id].primitive == &op::gather) {
      std::vector<NodeId> nodes;
      nodes.reserve(dag_[id].rows);
      for (const int position : dag_.graph().arrays().positions(id).entries())
        nodes.push_back(x[position].id());
      return {.nodes = Series(std::move(nodes))};
    }
    Column product;
    for (std::size_t i = 0; i < x.size(); i += 2) {
      product.matrix.push_back(numbers_of(x[i]));
      product.coefficients.push_back(x[i + 1].id());
    }
    return product;
  }

  Loop::Kind describe(NodeId id) {
    const Dag::Node& node = dag_[id];
    if (node.primitive == &op::block) {
      describe_block(dag_.graph().block(id), shape_);
      return Loop::Kind::block;
    }
    if (places_[id] == Place::reduction) {
      const bool products = dag_.multiplies_slots(id);
      shape_.push_back(products);
      return products ? Loop::Kind::product_sums : Loop::Kind::linear_sums;
    }
    describe_cone(id);
    for (const NodeId step : steps_) step_of_[step] = -1;
    steps_.clear();
    return node.primitive == &term ? Loop::Kind::term : Loop::Kind::cone;
  }

  void describe_cone(NodeId id) {
    shape_.push_back(std::bit_cast<std::uint64_t>(dag_[id].primitive));
    shape_.push_back(dag_[id].operands.size());
    for (const Real x : dag_[id].operands) {
      if (is_leaf(x)) {
        shape_.push_back(x.is_known() ? number_leaf : slot_leaf);
        leaves_.push_back(x);
      } else if (step_of_[x.id()] >= 0) {
        shape_.insert(shape_.end(), {repeated_node, static_cast<std::uint64_t>(step_of_[x.id()])});
      } else {
        describe_cone(x.id());
      }
    }
    step_of_[id] = static_cast<int>(steps_.size());
    steps_.push_back(id);
  }

  void add_row(NodeId id) {
    shape_ = {dag_[id].site};
    leaves_.clear();
    const Loop::Kind kind = describe(id);
    if (dag_[id].rows > 0) shape_.push_back(id);  // An array shares its loop with nothing.
    const auto [entry, is_new] = index_.try_emplace(shape_, groups_.size());
    if (is_new) groups_.push_back({&entry->first, {.kind = kind}, std::vector<Collected>(leaves_.size())});
    Group& group = groups_[entry->second];
    for (std::size_t k = 0; k < leaves_.size(); ++k) {
      Collected& column = group.columns[k];
      const Real leaf = leaves_[k];
      column.literal = column.literal && leaf.is_literal();
      if (leaf.is_known()) {
        push_entry(column.numbers, leaf.value(), group.loop.size);
      } else if (dag_.rows(leaf) == 0) {
        push_entry(column.nodes, leaf.id(), group.loop.size);
      } else {
        column.array = leaf.id();
      }
    }
    group.loop.rows.push_back(id);
    group.loop.size += std::max(1, dag_[id].rows);
  }

  const Dag& dag_;
  std::vector<Place> places_;
  std::unordered_map<Shape, std::size_t, HashShape> index_;
  std::vector<Group> groups_;

  // These describe the row that is being added.
  Shape shape_;
  std::vector<Real> leaves_;
  std::vector<NodeId> steps_;
  std::vector<int> step_of_;
};

}  // namespace

// Large cones run fastest. But an inner loop whose length varies by row gives a shape for each length, and
// then smaller cones give far less code.
std::vector<Loop> group_into_loops(const Dag& dag) {
  constexpr std::size_t ample_code = 6000;
  Grouper large(dag, 250);
  if (large.code_size() <= ample_code) return large.finish();
  Grouper small(dag, 16);
  return 2 * small.code_size() < large.code_size() ? small.finish() : large.finish();
}

}  // namespace warpfrog::plan
