// Emits loops of cones and of terms, which run a body and its derivative over a table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "models/codegen/logarithms.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/codegen/precision.hpp"
#include "models/codegen/table.hpp"
#include "models/graph/differentiate.hpp"

namespace warpfrog::codegen {
namespace {

using plan::Column;
using plan::Loop;

// A node that costs this much is stored for the backward pass rather than computed again.
constexpr int worth_storing = 8;

// A slot that all rows read takes four of a GPU thread's 255 registers, with its adjoint.
constexpr int most_held_slots = 24;
// This barrier keeps the compiler from lifting the loads of reread slots out of the loop again.
constexpr const char* forget_memory = "asm volatile(\"\" ::: \"memory\");\n";

// The most sums that a GPU's team has scratch for.
constexpr std::size_t sums_at_once = 8;

// A cheap row would spend most of its time waiting for its data. So a team unrolls a loop of such rows, and
// overlaps the loads of four. The number of rows plays no part, so that new data reuses the kernel.
constexpr int costliest_unrolled_row = 40;

// A copy of a loop's body with one more input, the adjoint of its result.
struct SeededBody {
  explicit SeededBody(const Loop& loop)
      : graph(loop.body.inputs() + 1), seed(Graph::input(loop.body.inputs())) {
    const auto moved = [&](Real x) {
      return x.is_known() || x.id() < loop.body.inputs() ? x : Real::node(x.id() + 1);
    };
    std::vector<Real> operands;
    for (NodeId id = loop.body.inputs(); id < loop.body.size(); ++id) {
      operands.clear();
      for (const Real x : loop.body.operands(id)) operands.push_back(moved(x));
      graph.add_node(*loop.body.node(id).primitive, operands);
    }
    result = moved(loop.result);
    holds = moved(loop.holds);
  }

  Graph graph;
  Real seed, result, holds;
};

class ConeEmitter {
 public:
  ConeEmitter(Context& context, const plan::Stage& stage, int index)
      : context_(context),
        layout_(context.layout),
        stage_(stage),
        loop_(context.plan.loops[index]),
        name_(fmt::format("c{}_", index)),
        solo_(context.sharing == Sharing::solo),
        body_(loop_),
        first_slot_(layout_.slots_of(index).first),
        table_(context, stage, loop_, name_) {
    if (context.needs_backward(loop_)) differentiate_body();
  }

  LoopCode emit() {
    const NodeId nodes = body_.graph.size();
    LoopCode code = loop_.kind == Loop::Kind::term ? emit_terms() : emit_slots();
    for (NodeId id = 0; id < nodes; ++id) code.row_work += body_.graph.node(id).primitive->cost;
    code.work = code.row_work * loop_.size + table_.products().work;
    code.single_work = (table_.is_single() ? code.row_work * loop_.size : 0) + table_.products().single_work;
    code.row_work += table_.products().row_work;
    return code;
  }

 private:
  void differentiate_body() {
    const plan::Plan& plan = context_.plan;
    std::vector<InputRole> roles;
    for (const Column& column : loop_.columns) {
      const bool active =
          std::ranges::any_of(column.sources(), [&](NodeId id) { return plan.needs_adjoint[id]; });
      const bool finite = column.is_number() && std::ranges::all_of(column.numbers.entries(), [](double x) {
                            return std::isfinite(x);
                          });
      roles.push_back(active ? InputRole::active : finite ? InputRole::finite_constant : InputRole::constant);
    }
    roles.push_back(InputRole::constant);
    const bool is_term = loop_.kind == Loop::Kind::term;
    const bool may_vanish = !is_term && !std::all_of(loop_.rows.begin(), loop_.rows.end(),
                                                     [&](NodeId id) { return plan.always_counts[id]; });
    adjoints_ = differentiate(body_.graph, body_.result, roles,
                              is_term && loop_.weights.empty() ? Real(1) : body_.seed, may_vanish);
    adjoints_.pop_back();
  }

  std::string_view row_type() const { return table_.is_single() ? single_type : "T"; }

  Statements start_statements() {
    Statements statements(body_.graph, name_, context_.headers, row_type());
    const std::vector<bool> reread = find_reread();
    if (std::ranges::count(reread, true) > 0) statements.in_loop = forget_memory;
    for (int k = 0; k < std::ssize(loop_.columns); ++k)
      statements.load(k, table_[k].value, table_[k].invariant && !reread[k]);
    return statements;
  }

  // Returns, for each node, whether its value differs between rows.
  std::vector<bool> find_varying() const {
    const Graph& graph = body_.graph;
    std::vector<bool> varies(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      varies[id] = id < body_.seed.id() && !table_[id].invariant;
      for (const Real x : graph.operands(id)) varies[id] = varies[id] || (!x.is_known() && varies[x.id()]);
    }
    return varies;
  }

  // Returns, for each column, whether a team reads its slot again in every row. That happens when there are
  // too many invariant slots to hold in registers, unless code before the loop uses the slot.
  std::vector<bool> find_reread() const {
    std::vector<bool> reread(loop_.columns.size());
    for (std::size_t k = 0; k < reread.size(); ++k)
      reread[k] = table_[k].invariant && loop_.columns[k].is_slot();
    if (solo_ || table_.is_single() || std::ranges::count(reread, true) <= most_held_slots)
      return std::vector<bool>(reread.size());
    const std::vector<bool> varies = find_varying();
    for (NodeId id = 0; id < body_.graph.size(); ++id) {
      for (const Real x : body_.graph.operands(id)) {
        if (!varies[id] && !x.is_known() && x.id() < body_.seed.id()) reread[x.id()] = false;
      }
    }
    return reread;
  }

  // Returns, for each column, whether several rows add to one of the adjoints that it refers to.
  std::vector<bool> find_contended() const {
    constexpr int many = -1;
    std::unordered_map<NodeId, int> row_of;
    const auto scattered = [&](std::size_t k) {
      return loop_.columns[k].is_slot() && !adjoints_[k].is_literal(0) && !table_[k].invariant;
    };
    for (std::size_t k = 0; k < adjoints_.size(); ++k) {
      for (int row = 0; scattered(k) && row < loop_.size; ++row) {
        int& owner = row_of.try_emplace(loop_.columns[k].nodes[row], row).first->second;
        if (owner != row) owner = many;
      }
    }
    std::vector<bool> contended(adjoints_.size());
    for (std::size_t k = 0; k < adjoints_.size(); ++k) {
      contended[k] = scattered(k) && std::ranges::any_of(loop_.columns[k].sources(),
                                                         [&](NodeId id) { return row_of[id] == many; });
    }
    return contended;
  }

  // Returns the statements that replace each of these variables by its sum over the team.
  std::string sum_over_team(std::span<const std::string> names) const {
    std::string code;
    for (std::size_t first = 0; first < names.size(); first += sums_at_once) {
      const auto group = names.subspan(first, std::min(sums_at_once, names.size() - first));
      code += fmt::format("{{\n{} shares[] = {{{}}};\nsum_each(team, shares);\n", row_type(),
                          fmt::join(group, ", "));
      for (std::size_t k = 0; k < group.size(); ++k) code += fmt::format("{} = shares[{}];\n", group[k], k);
      code += "}\n";
    }
    return code;
  }

  // Returns the statements for one row. The adjoint of a slot that all rows read is summed in a register.
  std::string add_adjoints(Statements& statements, Pass& pass) {
    const std::vector<bool> contended = solo_ ? std::vector<bool>(adjoints_.size()) : find_contended();
    std::string row, totals;
    std::vector<std::string> sums;
    for (std::size_t k = 0; k < adjoints_.size(); ++k) {
      if (adjoints_[k].is_literal(0)) continue;
      const std::string amount = statements.number(adjoints_[k], table_[k].invariant ? row_type() : "T");
      if (table_[k].invariant) {
        pass.before += fmt::format("{} {}sum{}{{}};\n", row_type(), name_, k);
        row += fmt::format("{}sum{} += {};\n", name_, k, amount);
        sums.push_back(fmt::format("{}sum{}", name_, k));
        totals += fmt::format("adjoint[{}] += T({}sum{});\n", table_[k].slot, name_, k);
      } else if (contended[k]) {
        const int first_edge = layout_.add_edges(loop_.size);
        layout_.connect_edges(first_edge, loop_.columns[k].nodes, loop_.size);
        row += fmt::format("adjoint[{} + i] = {};\n", table_.declare(first_edge), amount);
      } else {
        row += fmt::format("adjoint[{}] += {};\n", table_[k].slot, amount);
      }
    }
    if (!solo_) pass.after += sum_over_team(sums);
    if (!totals.empty()) pass.after += fmt::format("if (team.rank() == 0) {{\n{}}}\nteam.sync();\n", totals);
    return row;
  }

  bool is_worth_unrolling() const {
    int cost = 0;
    for (NodeId id = body_.graph.inputs(); id < body_.graph.size(); ++id)
      cost += body_.graph.node(id).primitive->cost;
    const bool reads_data = std::ranges::any_of(loop_.columns, [](const Column& column) {
      return column.is_number() && !column.numbers.is_uniform();
    });
    return !solo_ && !stage_.recurrent && reads_data && cost <= costliest_unrolled_row;
  }

  void finish(Pass& pass, const Statements& statements, const std::string& stores, bool backward) const {
    pass.before = table_.declarations() + statements.before_loop + pass.before;
    pass.rows = fmt::format(
        "{}\nfor ({}) {{\n{}{}}}\n", is_worth_unrolling() ? "WF_UNROLL_BY(4)" : "WF_NO_UNROLL",
        backward && stage_.recurrent ? "int i = end - 1 - team.rank(); i >= begin; i -= team.size()"
                                     : "int i = begin + team.rank(); i < end; i += team.size()",
        statements.in_loop, stores);
  }

  std::string multiply_factors(const Logarithms& parts, Statements& statements, Pass& pass) {
    std::string row;
    int count = 0;
    for (const auto& [coefficient, factor] : parts.factors) {
      const std::string product = fmt::format("{}product{}", name_, count++);
      context_.headers.emplace("kernels/math/log_product.hpp");
      pass.before += fmt::format("math::LogProduct<T> {};\n", product);
      row += fmt::format("{}.multiply({});\n", product, statements.number(factor));
      pass.after += fmt::format("total += {} * {}.value();\n", statements.number(coefficient), product);
    }
    return row;
  }

  LoopCode emit_terms() {
    LoopCode code;
    std::vector<Real> kept = adjoints_;
    kept.push_back(body_.holds);
    const Logarithms parts = loop_.weights.empty() && loop_.size > 1 && !table_.is_single()
                                 ? separate_logarithms(body_.graph, body_.result, kept)
                                 : Logarithms{body_.result};
    Statements statements = start_statements();
    std::string amount = statements.number(parts.rest);
    if (!loop_.weights.empty()) {
      statements.load(body_.seed.id(), table_.weight().value, table_.weight().invariant);
      amount += " * " + statements.number(body_.seed);
    }
    std::string stores =
        fmt::format("total += {};\n", amount) + multiply_factors(parts, statements, code.forward);
    stores += emit_checks(context_, body_.graph, body_.holds, name_, statements, code.forward);
    stores += add_adjoints(statements, code.forward);
    finish(code.forward, statements, stores, false);
    table_.add_products(code.forward);
    return code;
  }

  // Returns the nodes that the forward pass stores for the backward pass: the costly ones nearest to the
  // adjoints, among those that vary by row and do not depend on the seed.
  std::vector<NodeId> find_stored() const {
    const Graph& graph = body_.graph;
    const std::vector<bool> varies = find_varying();
    std::vector<bool> seeded(graph.size()), needed(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      seeded[id] = id == body_.seed.id();
      for (const Real x : graph.operands(id)) seeded[id] = seeded[id] || (!x.is_known() && seeded[x.id()]);
    }
    const auto need = [&](std::span<const Real> values) {
      for (const Real x : values) {
        if (!x.is_known() && !identical(x, body_.result)) needed[x.id()] = true;
      }
    };
    need(adjoints_);
    std::vector<NodeId> stored;
    for (NodeId id = graph.size() - 1; id >= graph.inputs(); --id) {
      if (!needed[id]) continue;
      if (varies[id] && !seeded[id] && graph.node(id).primitive->cost >= worth_storing) {
        stored.push_back(id);
      } else {
        need(graph.operands(id));
      }
    }
    return stored;
  }

  LoopCode emit_slots() {
    LoopCode code;
    Statements forward = start_statements(), backward = start_statements();
    const std::string slot = table_.declare(first_slot_) + " + i";
    std::string stores = fmt::format("value[{}] = {};\n", slot, forward.number(body_.result));
    for (const NodeId id : find_stored()) {
      const std::string scratch =
          fmt::format("value[{} + i]", table_.declare(layout_.add_scratch(loop_.size)));
      stores += fmt::format("{} = {};\n", scratch, forward.number(Real::node(id)));
      backward.load(id, scratch);
    }
    finish(code.forward, forward, stores, false);

    if (!body_.result.is_known()) backward.load(body_.result.id(), fmt::format("value[{}]", slot));
    backward.load(body_.seed.id(), fmt::format("adjoint[{}]", slot));
    stores = add_adjoints(backward, code.backward);
    if (!stores.empty()) finish(code.backward, backward, stores, true);
    return code;
  }

  Context& context_;
  Layout& layout_;
  const plan::Stage& stage_;
  const Loop& loop_;
  std::string name_;
  bool solo_;
  SeededBody body_;
  int first_slot_;

  Table table_;
  // The adjoint of each column. It is empty if the loop needs no backward pass.
  std::vector<Real> adjoints_;
};

}  // namespace

LoopCode emit_cones(Context& context, const plan::Stage& stage, int loop) {
  return ConeEmitter(context, stage, loop).emit();
}

}  // namespace warpfrog::codegen
