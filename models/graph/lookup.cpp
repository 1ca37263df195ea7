#include "models/graph/lookup.hpp"

#include "kernels/math/lookup.hpp"
#include "models/graph/block.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view header = "kernels/math/lookup.hpp";
constexpr std::string_view routine = "math::TableAddress";

// The address has no derivative, unlike other results of blocks.
constexpr Primitive table_address{
    .code = "{0}", .form = Primitive::Form::expression, .cost = 0, .evaluate = [](const double* x) {
      return x[0];
    }};

}  // namespace

constexpr Primitive table_entry{
    .code = "look_up", .header = header, .cost = 10, .evaluate = [](const double* x) {
      return math::look_up(x[0], x[1]);
    }};

Real make_table(std::span<const double> numbers) {
  Block block{
      .routine = std::string(routine), .header = header, .results = 1, .work = 1, .cooperative = false};
  block.sizes.reserve(1 + 2 * numbers.size());
  block.sizes.push_back(static_cast<int>(numbers.size()));
  for (const double number : numbers) {
    const u64 bits = math::bits_of(number);
    block.sizes.insert(block.sizes.end(), {static_cast<int>(bits), static_cast<int>(bits >> 32)});
  }
  block.forward = [](const Block& self, Block::Numbers x) {
    x.results[0] = math::address_of(self.sizes.data());
  };
  block.backward = [](const Block&, Block::Numbers) {};
  return apply(table_address, {Real::node(Graph::current()->add_block(std::move(block), {}) + 1)});
}

Real settle_table(Real x) {
  const Graph* graph = Graph::current();
  if (x.is_known() || graph->node(x.id()).primitive != &table_address) return x;
  return Real::data(math::address_of(graph->block(graph->operands(x.id())[0].id() - 1).sizes.data()));
}

}  // namespace warpfrog
