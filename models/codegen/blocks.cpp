// Emits loops of block nodes as calls into kernels/blocks.
#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/blocks/calls.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::codegen {
namespace {

// Inlining a small body lets a solver keep its state in registers.
constexpr NodeId max_inlined_nodes = 200;

// Only this many calls are split into parts. More keep most of a warp busy without repeating any work.
constexpr int max_calls_in_parts = 16;

std::string body_name(const std::string& prefix, std::size_t index) {
  return fmt::format("{}_{}", prefix, index);
}

std::string define_routine(Context& context, const std::string& prefix, const Block& block,
                           bool with_backward);

// A block inside a body works on local arrays.
void call_inner_block(Context& context, const Graph& body, NodeId id, const std::string& name,
                      Statements& statements) {
  const Block& block = body.block(id);
  std::vector<std::string> arguments;
  for (const Real x : body.operands(id)) arguments.push_back(statements.number(x));
  statements.in_loop += fmt::format(
      "T results{0}[{1}];\n{{\nconst int sizes[] = {{{2}}};\nT arguments[] = {{{3}}}, scratch[{4}];\n"
      "{5}::forward<T>(Solo{{}}, sizes, +arguments, +results{0}, +scratch);\n}}\n",
      id, block.results, fmt::join(block.sizes, ", "), fmt::join(arguments, ", "), std::max(block.scratch, 1),
      define_routine(context, fmt::format("{}_{}", name, id), block, false));
  for (int k = 0; k < block.results; ++k) statements.load(id + 1 + k, fmt::format("results{}[{}]", id, k));
  context.headers.emplace("kernels/blocks/pull_back.hpp");
}

void define_body(Context& context, const Graph& body, const std::string& name) {
  Statements statements(body, "n", context.headers);
  bool inlined = body.size() <= max_inlined_nodes;
  for (NodeId id = 0; id < body.size(); ++id) {
    if (id < body.inputs()) statements.load(id, fmt::format("in[{}]", id));
    if (body.node(id).primitive != &operations::block) continue;
    call_inner_block(context, body, id, name, statements);
    inlined = false;
  }
  std::string stores, zeros;
  for (const Real output : body.outputs()) {
    stores += fmt::format("out[{}] = {};\n", zeros.size(), statements.number(output));
    zeros += output.is_literal(0) ? '0' : 'x';
  }
  context.definitions += fmt::format(
      "struct {} {{\nstatic constexpr int inputs = {}, outputs = {};\n"
      "static WF_INLINE bool is_zero(int output) {{ return \"{}\"[output] == '0'; }}\n"
      "template <class T>\nstatic {} void evaluate(const T* in, T* out) {{\n{}{}{}}}\n}};\n\n",
      name, body.inputs(), zeros.size(), zeros, inlined ? "WF_INLINE" : "WF_TARGET __attribute__((noinline))",
      statements.before_loop, statements.in_loop, stores);
}

// Defines the block's bodies, and returns the type of its routine.
std::string define_routine(Context& context, const std::string& prefix, const Block& block,
                           bool with_backward) {
  fmt::dynamic_format_arg_store<fmt::format_context> names;
  for (std::size_t k = 0; k < block.bodies.size(); ++k) {
    const std::string name = body_name(prefix, k);
    define_body(context, block.bodies[k], name);
    names.push_back(name);
  }
  context.headers.emplace(block.header);
  return fmt::vformat(with_backward || block.value_routine.empty() ? block.routine : block.value_routine,
                      names);
}

}  // namespace

LoopCode emit_blocks(Context& context, int loop) {
  namespace call = blocks::call;
  const plan::Dag& dag = context.plan.dag;
  const plan::Loop& calls = context.plan.loops[loop];
  Layout& layout = context.layout;
  const Block& first = dag.graph().block(calls.rows[0]);
  const bool has_parts =
      context.needs_backward(calls) && !first.routine_in_parts.empty() && calls.size <= max_calls_in_parts;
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
    if (context.sharing != Sharing::solo && context.needs_backward(calls))
      layout.connect_edges(row[call::edge_slot], Series(arguments), arguments.size());
    code.work += block.work;
    const double one_thread = has_parts ? block.part_work : block.work;
    code.row_work = std::max(code.row_work, block.cooperative ? block.work / 32 : one_thread);
  }

  const std::string prefix = fmt::format("{}Body{}", context.with_gradient ? "Density" : "Output", loop);
  context.headers.emplace("kernels/blocks/calls.hpp");
  const std::string runner =
      fmt::format("blocks::Calls<{}, {}>{{indexes, {}}}",
                  define_routine(context, prefix, first, context.needs_backward(calls)), first.cooperative,
                  layout.indexes(table));
  code.forward.rows = runner + ".forward<T>(team, begin, end, value);\n";
  if (has_parts && context.sharing != Sharing::solo) {
    code.forward.rows = fmt::format("{}.forward_in_parts<T, {}>(team, begin, end, value);\n", runner,
                                    fmt::format(fmt::runtime(first.routine_in_parts), body_name(prefix, 0)));
  }
  code.backward.rows = fmt::format("{}.backward<T, {}>(team, begin, end, value, adjoint);\n", runner,
                                   context.sharing == Sharing::solo);
  return code;
}

}  // namespace warpfrog::codegen
