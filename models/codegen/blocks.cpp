// Loops of block nodes, as calls into kernels/blocks.
#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/blocks/calls.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/graph/block.hpp"

namespace warpfrog::codegen {
namespace {

// Defines the block's bodies, and returns the type of its routine.
std::string define_routine(Context& context, int loop, const Block& block) {
  fmt::dynamic_format_arg_store<fmt::format_context> names;
  for (std::size_t k = 0; k < block.bodies.size(); ++k) {
    const std::string name =
        fmt::format("{}Body{}_{}", context.with_gradient ? "Density" : "Output", loop, k);
    context.definitions += emit_body(block.bodies[k], name, context.headers);
    names.push_back(name);
  }
  context.headers.emplace(block.header);
  context.headers.emplace("kernels/blocks/calls.hpp");
  return fmt::vformat(block.routine, names);
}

}  // namespace

LoopCode emit_blocks(Context& context, int loop) {
  namespace call = blocks::call;
  const plan::Dag& dag = context.plan.dag;
  const plan::Loop& calls = context.plan.loops[loop];
  Layout& layout = context.layout;
  LoopCode code;
  std::vector<int> table;
  for (const NodeId id : calls.rows) {
    const Block& block = dag.graph().block(id);
    std::vector<NodeId> arguments;
    std::vector<int> sources;
    for (const Real x : dag[id].operands) {
      arguments.push_back(x.id());
      sources.push_back(layout.slot(x.id()));
    }
    std::array<int, call::fields> row{};
    row[call::sizes] = layout.store_indexes(block.sizes);
    row[call::sources] = layout.store_indexes(sources);
    row[call::arguments] = static_cast<int>(sources.size());
    row[call::results] = block.results;
    row[call::argument_slot] = layout.add_scratch(sources.size());
    row[call::result_slot] = layout.slot(id + 1);
    row[call::scratch_slot] = layout.add_scratch(block.scratch);
    row[call::edge_slot] = layout.add_edges(sources.size());
    table.insert(table.end(), row.begin(), row.end());
    if (context.sharing == Sharing::team && context.needs_backward(calls))
      layout.connect_edges(row[call::edge_slot], arguments);
    code.work += block.work;
    code.row_work = std::max(code.row_work, block.cooperative ? block.work / 32 : block.work);
  }
  const Block& first = dag.graph().block(calls.rows[0]);
  const std::string runner =
      fmt::format("blocks::Calls<{}, {}>{{indexes, {}}}", define_routine(context, loop, first),
                  first.cooperative, layout.indexes(table));
  code.forward.rows = runner + ".forward<T>(team, begin, end, value);\n";
  code.backward.rows = fmt::format("{}.backward<T, {}>(team, begin, end, value, adjoint);\n", runner,
                                   context.sharing == Sharing::solo);
  return code;
}

}  // namespace warpfrog::codegen
