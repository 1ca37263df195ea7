#include "models/graph/blocks/solver_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/graph/evaluate.hpp"
#include "models/graph/lookup.hpp"
#include "models/graph/operations.hpp"
#include "models/graph/replay.hpp"

namespace warpfrog {
namespace {

// This is 384 KB for a GPU thread, whose stack ends at 512 KB, and 3 MB for eight lanes.
constexpr double max_stack_numbers = 49152;

void check_stack(const InterpretedFunction& f, const SolverCall& call) {
  const double numbers =
      f.inputs + 2.0 * f.outputs + 1.0 * f.values * (call.vectors * f.width + call.matrices * f.values);
  if (numbers <= max_stack_numbers) return;
  throw Untraceable(fmt::format(
      "a solver or a loop of unknown length is too large: with {} variables and derivatives by {} numbers "
      "it needs {} numbers of working memory, and the limit is {}",
      f.values, f.width - 1, numbers, max_stack_numbers));
}

double count_work(const Graph& body) {
  double work = 0;
  for (NodeId id = body.inputs(); id < body.size(); ++id) {
    const Primitive* primitive = body.node(id).primitive;
    work += primitive == &operations::block ? body.block(id).work : primitive->cost;
  }
  return work;
}

}  // namespace

void InterpretedFunction::evaluate(const double* in, double* out) const {
  Replay* const replay = Replay::current();
  if (replay != nullptr && (replay->solver_nodes_left -= body->size()) < 0)
    throw DomainError(
        "the point failed in this solver or after it, and the solver takes too long to tell which");
  std::ranges::copy(warpfrog::evaluate(*body, {in, static_cast<std::size_t>(inputs)}).outputs, out);
  if (!observer) return;
  std::vector<Real> arguments;
  for (int i = 0; i < inputs; ++i) {
    if (i < variables || i >= variables + captured) arguments.push_back(Real::data(in[i]));
  }
  observer(std::move(arguments), std::isnan(out[0]));
}

std::vector<Real> apply_solver(TracedCallback::Body body, const SolverCall& call, SolverRoutine forward,
                               SolverRoutine backward) {
  const int captured = static_cast<int>(body.captured.size());
  std::vector<Real> arguments = std::move(body.captured);
  arguments.insert(arguments.end(), call.arguments.begin(), call.arguments.end());
  const bool runs_now = std::ranges::all_of(arguments, &Real::is_known, settle_table);
  if (runs_now) std::ranges::transform(arguments, arguments.begin(), settle_table);

  Block block{.header = call.header, .results = call.results, .cooperative = false};
  block.sizes.resize(solvers::field::directions + body.parameters);
  block.sizes[solvers::field::arguments] = static_cast<int>(arguments.size());
  block.sizes[solvers::field::results] = call.results;
  block.sizes[solvers::field::limit_is_unknown] = call.limit_is_unknown ? 1 : 0;
  std::iota(block.sizes.begin() + solvers::field::directions, block.sizes.end(), 0);
  for (const int index : call.followed) {
    if (has_derivative(call.arguments[index])) block.sizes.push_back(captured + index);
  }
  const int directions = static_cast<int>(block.sizes.size()) - solvers::field::directions;

  const InterpretedFunction shape{.inputs = body.graph.inputs(),
                                  .outputs = static_cast<int>(body.graph.outputs().size()),
                                  .values = body.values,
                                  .variables = body.variables,
                                  .parameters = body.parameters,
                                  .captured = captured,
                                  .width = 1 + directions,
                                  .observer = runs_now ? call.observer : nullptr};
  check_stack(shape, call);
  if (1.0 * call.results * shape.width > Graph::max_operands)
    throw UserError("the model is too large: a solver's results have too many derivatives");
  block.scratch = call.results * directions;
  const auto work_at_width = [&, body_work = count_work(body.graph)](int width) {
    return call.evaluations * (body_work + body.values * width * (5.0 + body.variables));
  };
  block.work = work_at_width(shape.width);
  block.part_work = work_at_width(2);

  const auto name_routine = [&](std::string_view solver, std::string_view function, int tangents) {
    return fmt::format("solvers::{}<solvers::{}, solvers::{}<{{0}}, {}, {}, {}, {}, {}>>", solver,
                       call.method, function, body.values, body.variables, body.parameters, captured,
                       tangents);
  };
  block.routine = name_routine("CompiledSolver", "CompiledFunction", directions);
  block.value_routine = name_routine("CompiledSolver", "CompiledFunction", 0);
  if (call.has_parts && directions > 1)
    block.routine_in_parts = name_routine("SolverInParts", "FunctionPart", directions);
  const auto on_numbers = [shape](SolverRoutine routine) {
    return [shape, routine](const Block& self, Block::Numbers numbers) {
      InterpretedFunction f = shape;
      f.body = self.bodies.data();
      routine(f, self.sizes.data(), numbers);
    };
  };
  block.forward = on_numbers(forward);
  block.backward = on_numbers(backward);
  block.bodies.push_back(std::move(body.graph));
  return apply_block(std::move(block), arguments);
}

}  // namespace warpfrog
