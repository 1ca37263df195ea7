#include "models/graph/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "models/graph/arrays.hpp"
#include "models/graph/block.hpp"
#include "models/graph/hash.hpp"
#include "models/graph/limits.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

thread_local Graph* current_graph = nullptr;

// Checks the limits at intervals, as one of a graph's lists grows.
void check_growth(std::size_t size) {
  if ((size & (size < 1 << 16 ? 0xFFF : 0x3FFFF)) == 0) require_room_for_operations(size);
}

}  // namespace

Graph::Scope::Scope(Graph& graph) : outer_(std::exchange(current_graph, &graph)) {}
Graph::Scope::~Scope() { current_graph = outer_; }

Graph::Graph(int inputs, int min_array_rows)
    : inputs_(inputs),
      min_array_rows_(min_array_rows),
      arrays_(min_array_rows == no_arrays ? nullptr : std::make_shared<Arrays>()),
      nodes_(inputs, Node{&operations::input, 0, 0, 0, 0}),
      first_readers_(inputs, -1),
      shared_(64) {}

Graph* Graph::current() { return current_graph; }

void Graph::add_term(Real value) {
  if (condition_.is_known() && condition_.value() == 0) return;
  check_growth(terms_.size());
  terms_.push_back({value, condition_.is_known() ? Real(1) : condition_, site_});
}

void Graph::add_requirement(Real holds) {
  const Scope scope(*this);
  if (rows(holds) > 0 && arrays_->find_numbers(holds) != nullptr) throw RowsDiffer();
  holds = holds || !condition_;
  if (holds.is_known() && holds.value() != 0) return;
  if (!requirements_.empty() && identical(requirements_.back(), holds)) return;
  check_growth(requirements_.size());
  requirements_.push_back(holds);
}

void Graph::truncate(std::size_t terms, std::size_t requirements) {
  terms_.resize(terms);
  requirements_.resize(requirements);
}

Real Graph::total() {
  const Scope scope(*this);
  std::vector<Real> counted;
  counted.reserve(terms_.size());
  for (const Term& term : terms_) counted.push_back(select(term.condition, term.value, 0));
  return sum(counted);
}

Real Graph::add_node(const Primitive& primitive, std::span<const Real> operands) {
  if (has_arrays_ && std::any_of(operands.begin(), operands.end(), [&](Real x) { return rows(x) != 0; })) {
    return arrays_->apply(primitive, operands);
  }
  NodeId newest = 0;
  for (const Real operand : operands) {
    if (operand.is_known() && !operand.is_literal()) return Real::node(append(primitive, operands));
    newest = std::max(newest, operand.id());
  }
  const NodeId first = first_readers_[newest];
  if (first < 0) {
    const NodeId id = append(primitive, operands);
    first_readers_[newest] = id;
    return Real::node(id);
  }
  if (computes(first, primitive, operands)) return Real::node(first);

  auto hash = std::bit_cast<std::uint64_t>(&primitive);
  for (const Real x : operands)
    hash = mix_hash(hash, x.is_known() ? std::bit_cast<std::uint64_t>(x.value()) : x.id());
  const auto short_hash = static_cast<std::uint32_t>(mix_hash(hash, 0));
  Shared& shared = find_shared(short_hash, primitive, operands);
  if (shared.id >= 0) return Real::node(shared.id);
  const NodeId id = append(primitive, operands);
  shared = {short_hash, id};
  if (2 * ++shared_count_ > shared_.size()) grow_shared();
  return Real::node(id);
}

NodeId Graph::add_block(Block block, std::span<const Real> arguments) {
  const std::vector<Real> settled = has_arrays_ ? arrays_->settle(arguments) : std::vector<Real>();
  if (has_arrays_) arguments = settled;
  std::uint64_t hash = std::hash<std::string>()(block.routine);
  for (const int size : block.sizes) hash = mix_hash(hash, size);
  for (const Real x : arguments)
    hash = mix_hash(hash, x.is_known() ? std::bit_cast<std::uint64_t>(x.value()) : x.id());
  Shared& shared = find_shared(static_cast<std::uint32_t>(hash), operations::block, arguments);
  if (shared.id >= 0 && this->block(shared.id).routine == block.routine &&
      this->block(shared.id).sizes == block.sizes)
    return shared.id;
  const NodeId id = append(operations::block, arguments);
  // Bodies are not compared, so a block that has one is never shared.
  if (block.bodies.empty()) {
    shared = {static_cast<std::uint32_t>(hash), id};
    if (2 * ++shared_count_ > shared_.size()) grow_shared();
  }
  const Real self = Real::node(id);
  for (int i = 0; i < block.results; ++i) append(operations::block_result, {&self, 1});
  blocks_.emplace(id, std::make_shared<const Block>(std::move(block)));
  return id;
}

NodeId Graph::append(const Primitive& primitive, std::span<const Real> operands, int rows) {
  if (operands_.size() + operands.size() > max_operands) {
    throw FatalError(
        fmt::format("the model is too large: its operations have more than {} operands", max_operands));
  }
  check_growth(nodes_.size());
  // The list is copied when it outgrows its capacity.
  if (operands_.size() + operands.size() > operands_.capacity())
    claim_memory(static_cast<double>((operands_.size() + operands.size()) * sizeof(Real)));
  nodes_.push_back({&primitive, static_cast<std::uint32_t>(operands_.size()),
                    static_cast<std::uint32_t>(operands.size()), site_, rows});
  first_readers_.push_back(-1);
  has_arrays_ = has_arrays_ || rows != 0;
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  return size() - 1;
}

Graph::Shared& Graph::find_shared(std::uint32_t hash, const Primitive& primitive,
                                  std::span<const Real> operands) {
  for (std::size_t i = hash;; ++i) {
    Shared& entry = shared_[i & (shared_.size() - 1)];
    if (entry.id < 0 || (entry.hash == hash && computes(entry.id, primitive, operands))) return entry;
  }
}

bool Graph::computes(NodeId id, const Primitive& primitive, std::span<const Real> operands) const {
  return node(id).primitive == &primitive && std::ranges::equal(this->operands(id), operands, identical);
}

void Graph::grow_shared() {
  const std::vector<Shared> old = std::exchange(shared_, std::vector<Shared>(4 * shared_.size()));
  for (const Shared& entry : old) {
    if (entry.id < 0) continue;
    std::size_t i = entry.hash;
    while (shared_[i & (shared_.size() - 1)].id >= 0) ++i;
    shared_[i & (shared_.size() - 1)] = entry;
  }
}

std::vector<Real> apply_block(Block block, std::span<const Real> arguments) {
  std::vector<Real> results(block.results);
  if (std::any_of(arguments.begin(), arguments.end(), [](Real x) { return !x.is_known(); })) {
    NodeId id = Graph::current()->add_block(std::move(block), arguments);
    for (Real& result : results) result = Real::node(++id);
    return results;
  }
  std::vector<double> numbers, values(block.results), scratch(block.scratch);
  numbers.reserve(arguments.size());
  for (const Real argument : arguments) numbers.push_back(argument.value());
  block.forward(block, {numbers.data(), values.data(), scratch.data(), nullptr, nullptr});
  std::transform(values.begin(), values.end(), results.begin(), Real::data);
  return results;
}

}  // namespace warpfrog
