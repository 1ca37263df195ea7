#include "tests/programs/optimisations.hpp"

#include <algorithm>
#include <set>

#include "models/graph/operations.hpp"
#include "models/graph/plan/grouping.hpp"
#include "models/graph/plan/plan.hpp"

namespace warpfrog::programs {
namespace {

using plan::Column;
using plan::Loop;

bool has_new_numbers(const Column& before, const Column& after) {
  const std::set<double> old(before.numbers.entries().begin(), before.numbers.entries().end());
  return std::ranges::any_of(after.numbers.entries(), [&](double x) { return x == x && !old.contains(x); });
}

// Merging keeps the rows' own numbers, and statistics are new ones. In a QR factor, several columns of new
// numbers fill several rows that agree in the rest.
enum class Compression { none, merged, statistics, factored };

Compression compression_of(const Loop& before, const Loop& after) {
  if (after.size == before.size) return Compression::none;
  std::vector<const Column*> kept;
  for (std::size_t k = 0; k < after.columns.size(); ++k) {
    if (!has_new_numbers(before.columns[k], after.columns[k])) kept.push_back(&after.columns[k]);
  }
  const std::size_t replaced = after.columns.size() - kept.size();
  for (int row = 1; replaced > 1 && row < after.size; ++row) {
    const auto repeats = [&](const Column* column) {
      return column->is_slot() ? column->nodes[row] == column->nodes[row - 1]
                               : column->numbers[row] == column->numbers[row - 1];
    };
    if (std::ranges::all_of(kept, repeats)) return Compression::factored;
  }
  return replaced > 0 ? Compression::statistics : Compression::merged;
}

}  // namespace

std::map<std::string, bool> find_optimisations(const Graph& graph, const Kernel& kernel) {
  const plan::Plan plan(graph, graph.inputs());
  const plan::Dag& dag = plan.dag;
  std::map<std::string, bool> found;
  const auto note = [&](const char* name, bool holds) { found[name] = found[name] || holds; };
  const auto emits = [&](const char* code) { return kernel.source.find(code) != std::string::npos; };

  int terms = 0;
  for (NodeId id = 0; id < dag.size(); ++id) {
    const bool is_live = dag.uses(id) > 0;
    terms += dag[id].primitive == &plan::term;
    note("array nodes", is_live && dag[id].rows > 0);
    note("array gathers", is_live && dag[id].primitive == &operations::gather);
    note("branches as selects", is_live && dag[id].primitive == &operations::select);
    note("flattened additions",
         is_live && id < graph.size() && dag[id].primitive != graph.node(id).primitive);
  }
  note("sums split into terms", terms > std::ssize(graph.terms()) + std::ssize(graph.requirements()));

  const std::vector<Loop> whole = plan::group_into_loops(dag);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const Loop& loop = plan.loops[i];
    const Compression compression = compression_of(whole[i], loop);
    note("equal rows merged", compression == Compression::merged);
    note("sufficient statistics", compression == Compression::statistics);
    note("QR factors", compression == Compression::factored);
    note("shared subexpressions", loop.kind == Loop::Kind::cone);
    note("requirements in terms", !loop.holds.is_known() && !loop.result.is_known());
    note("wide array products", std::ranges::any_of(loop.columns, [](auto& x) { return !x.matrix.empty(); }));
    note("ragged sums", !loop.has_body() && std::ranges::any_of(loop.rows, [&](NodeId id) {
           return dag.length(id) != dag.length(loop.rows[0]);
         }));
  }
  for (const plan::Stage& stage : plan.stages) {
    note("recurrences", stage.recurrent);
    note("recurrences of several loops", stage.loops.size() > 1);
  }
  note("dense products", kernel.dense.products > 0);
  note("batched products", kernel.phases() > 1);
  note("sparse linear sums", emits("SparseSums<true>"));
  note("sparse sums of products", emits("SparseSums<false>"));
  note("log products", emits("LogProduct<"));
  note("blocks", emits("Calls<"));
  note("edges of a team", emits("gather_edges<"));
  return found;
}

}  // namespace warpfrog::programs
