// Puts the loops of a plan together into one function.
#include "models/codegen/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/codegen/loop_code.hpp"
#include "models/graph/limits.hpp"
#include "models/graph/plan/narrow_products.hpp"
#include "models/graph/plan/placement.hpp"

namespace warpfrog {
namespace codegen {

bool Context::needs_backward(const plan::Loop& loop) const {
  return with_gradient &&
         std::any_of(loop.rows.begin(), loop.rows.end(), [&](NodeId id) { return plan.needs_adjoint[id]; });
}

namespace {

using plan::Loop;
using plan::Run;
using plan::Stage;

// What it costs a team to sync, and one thread to start a loop, in multiply-adds.
constexpr double run_overhead = 10;

// One thread runs a loop's rows in order, so it needs no break between levels.
std::vector<Run> join_runs(const std::vector<Run>& runs) {
  std::vector<Run> joined;
  for (const Run run : runs) {
    if (joined.empty() || joined.back().loop != run.loop) joined.push_back(run);
    joined.back().end = run.end;
  }
  return joined;
}

// The calls of a stage's pass, and the batched products around it.
struct Step {
  std::string operands, call;
  std::vector<BatchedProduct> products_before, products_after;
  std::string results;
};

class Assembler {
 public:
  Assembler(const plan::Plan& plan, Sharing sharing, bool with_gradient,
            Precision precision = Precision::full)
      : context_{plan, sharing, with_gradient, precision} {}

  Kernel finish(const std::string& space = "warpfrog") {
    const plan::Dag& dag = context_.plan.dag;
    Layout& layout = context_.layout;
    // Stages are emitted last first, so that a loop knows whether its readers have made edges to it.
    for (auto stage = context_.plan.stages.rbegin(); stage != context_.plan.stages.rend(); ++stage)
      add_stage(*stage);

    if (context_.with_gradient) {
      phases_.back() +=
          fmt::format("for_each(team, {}, [&](int i) {{ adjoint[i] = T{{}}; }});\nteam.sync();\n",
                      layout.integer(backward_.empty() ? dag.graph().inputs() : layout.shared_slots()));
    }
    for (auto step = forward_.rbegin(); step != forward_.rend(); ++step) append(*step);
    for (const Step& step : backward_) append(step);
    if (layout.has_edges(-1))
      phases_.back() += layout.gather_edges("0", layout.integer(dag.graph().inputs()));
    const double known_total = dag.known_total();
    const std::string known = fmt::format("math::splat<T>(*({}))", layout.numbers({&known_total, 1}));
    const std::string body = "T total{};\nmath::Checks<T> checks;\n" +
                             (phases_.size() > 1 ? choose_phase(known) : phases_[0] + add_up(known)) +
                             "return total;\n";

    kernel_.dense = context_.dense;
    kernel_.inputs = dag.graph().inputs();
    for (const NodeId id : dag.outputs()) kernel_.output_slots.push_back(layout.slot(id));
    const std::string names = layout.finish(kernel_);
    context_.headers.emplace("kernels/math/checks.hpp");
    if (kernel_.single_work > 0) context_.headers.emplace("kernels/math/single.hpp");
    for (const std::string& header : context_.headers)
      kernel_.source += fmt::format("#include \"{}\"\n", header);
    kernel_.source += "#include \"kernels/blocks/sums.hpp\"\n#include \"kernels/tables.hpp\"\n\nnamespace " +
                      space + " {\n\n" + context_.definitions;
    for (const auto& [name, code] : functions_)
      kernel_.source += define(name, names + "T total{};\n" + code + "return total;\n",
                               ", [[maybe_unused]] math::Checks<T>& checks");
    kernel_.source += define(main_name(), names + body, phases_.size() > 1 ? ", int phase" : "") + "}\n";
    require_short_kernel(kernel_.source.size());
    return std::move(kernel_);
  }

 private:
  std::string main_name() const { return context_.with_gradient ? "log_density" : "write_outputs"; }

  std::string define(const std::string& name, const std::string& body,
                     std::string_view more_parameters = "") const {
    return fmt::format(
        "template <class T, class Team, class Memory>\n"
        "static WF_FUNCTION T {}(const Team& team, Tables tables, Memory value{}{}) {{\n{}}}\n\n",
        name, context_.with_gradient ? ", Memory adjoint" : "", more_parameters, body);
  }

  // Each pass is a function, so that the compiler need not optimise a large model as a whole.
  std::string call(std::string code) {
    const std::string name = fmt::format("{}_pass{}", main_name(), functions_.size());
    functions_.emplace_back(name, std::move(code));
    return fmt::format("total += {}<T>(team, tables, value{}, checks);\n", name,
                       context_.with_gradient ? ", adjoint" : "");
  }

  // Only a stage of one loop has products.
  Step make_step(const std::map<int, Pass>& passes, const std::vector<Run>& runs, bool backward) {
    const Pass& pass = passes.begin()->second;
    return {pass.operands, call(assemble(passes, runs, backward)), pass.products_before, pass.products_after,
            pass.results};
  }

  void end_phase(const std::vector<BatchedProduct>& products) {
    if (products.empty()) return;
    for (const BatchedProduct& product : products)
      kernel_.products.emplace_back(product).phase = static_cast<int>(phases_.size()) - 1;
    phases_.emplace_back();
  }

  void append(const Step& step) {
    phases_.back() += step.operands;
    end_phase(step.products_before);
    phases_.back() += step.call;
    end_phase(step.products_after);
    phases_.back() += step.results;
  }

  std::string add_up(const std::string& base) const {
    return fmt::format("total = checks.template finish<{}>(team, total, {});\n", context_.prints, base);
  }

  // A slot carries the total from one phase to the next.
  std::string choose_phase(const std::string& known) {
    std::string cases;
    for (std::size_t phase = 0; phase < phases_.size(); ++phase)
      cases += fmt::format("case {}: {{\n{}break;\n}}\n", phase, phases_[phase]);
    const std::string slot =
        fmt::format("value[{}]", context_.layout.integer(context_.layout.add_scratch(1)));
    const std::string earlier =
        fmt::format("phase > 0 ? checks.template carry<{}>({}) : {}", context_.prints, slot, known);
    return fmt::format("switch (phase) {{\n{}}}\n{}team.sync();\nif (team.rank() == 0) {} = total;\n", cases,
                       add_up(earlier), slot);
  }

  LoopCode emit_loop(const Stage& stage, int index) {
    const Loop& loop = context_.plan.loops[index];
    if (loop.has_body()) return emit_cones(context_, stage, index);
    LoopCode code =
        loop.kind == Loop::Kind::block ? emit_blocks(context_, index) : emit_sums(context_, stage, index);
    if (!context_.needs_backward(loop)) code.backward = {};
    return code;
  }

  std::string gather_edges(int index) {
    Layout& layout = context_.layout;
    const Loop& loop = context_.plan.loops[index];
    std::vector<int> starts;
    if (loop.kind != Loop::Kind::block) {
      const std::string first = layout.integer(layout.slots_of(index).first);
      return layout.gather_edges(first + " + begin", first + " + end");
    }
    for (const NodeId id : loop.rows) starts.push_back(layout.slot(id + 1));
    starts.push_back(layout.slots_of(index).second);
    const std::string table = layout.indexes(starts);
    return layout.gather_edges(fmt::format("({})[begin]", table), fmt::format("({})[end]", table));
  }

  std::string assemble(const std::map<int, Pass>& passes, const std::vector<Run>& runs, bool backward) {
    Layout& layout = context_.layout;
    std::string before, cases, after;
    for (const auto& [loop, pass] : passes) {
      before += pass.before;
      cases += fmt::format("case {}: {{\n{}break;\n}}\n", loop, pass.rows);
      after += pass.after;
    }
    if (runs.size() == 1) {
      return fmt::format("{}[[maybe_unused]] const int begin = 0, end = {};\n{}team.sync();\n{}", before,
                         layout.integer(runs[0].end), passes.begin()->second.rows, after);
    }
    std::vector<int> table;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Run run = runs[backward ? runs.size() - 1 - i : i];
      table.insert(table.end(), {run.loop, run.begin, run.end});
    }
    const std::string first = layout.indexes(table);
    return fmt::format(
        "{}for (const int *run = {}, *last = run + {}; run != last; run += 3) {{\n"
        "const int begin = run[1], end = run[2];\nswitch (run[0]) {{\n{}}}\nteam.sync();\n}}\n{}",
        before, first, layout.integer(static_cast<int>(table.size())), cases, after);
  }

  void add_stage(const Stage& stage) {
    std::map<int, LoopCode> codes;
    for (const int loop : stage.loops)
      kernel_.work += codes.emplace(loop, emit_loop(stage, loop)).first->second.work;
    for (const Run run : stage.runs) kernel_.serial_work += codes[run.loop].row_work + run_overhead;

    std::map<int, Pass> forward, backward;
    for (auto& [loop, code] : codes) {
      kernel_.single_work += code.single_work;
      forward[loop] = std::move(code.forward);
      if (code.backward.is_empty()) continue;
      if (context_.layout.has_edges(loop)) code.backward.rows.insert(0, gather_edges(loop));
      backward[loop] = std::move(code.backward);
    }
    const std::vector<Run> runs = context_.sharing == Sharing::solo ? join_runs(stage.runs) : stage.runs;
    kernel_.work += run_overhead * static_cast<double>(runs.size());
    forward_.push_back(make_step(forward, runs, false));
    if (!backward.empty()) backward_.push_back(make_step(backward, runs, true));
  }

  Context context_;
  Kernel kernel_;
  std::vector<std::pair<std::string, std::string>> functions_;
  // `forward_` is in reverse order of execution.
  std::vector<Step> forward_, backward_;
  std::vector<std::string> phases_ = {""};
};

plan::Plan plan_for(const Graph& graph, int continuous, Sharing sharing) {
  plan::Plan plan(graph, continuous);
  // One thread takes a product in tiles, which stay in its cache. A team needs a slot for every row.
  const std::size_t most_held = sharing == Sharing::solo ? 0 : plan::max_unrolled_sum;
  for (plan::Loop& loop : plan.loops) plan::separate_narrow_products(loop, most_held);
  return plan;
}

}  // namespace
}  // namespace codegen

Kernel emit_log_density(const Graph& graph, Sharing sharing, bool with_gradient, Precision precision,
                        int constants) {
  const int continuous = with_gradient ? graph.inputs() - constants : 0;
  Kernel kernel =
      codegen::Assembler(codegen::plan_for(graph, continuous, sharing), sharing, true, precision).finish();
  kernel.constants = constants;
  return kernel;
}

Kernel emit_outputs(const Graph& graph) {
  return codegen::Assembler(plan::Plan(graph, 0), Sharing::solo, false).finish();
}

Kernel emit_part(const Graph& graph, Sharing sharing, std::optional<int> continuous,
                 const std::string& space) {
  return codegen::Assembler(codegen::plan_for(graph, continuous.value_or(0), sharing), sharing,
                            continuous.has_value())
      .finish("warpfrog::" + space);
}

}  // namespace warpfrog
