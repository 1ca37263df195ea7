#include "models/codegen/statements.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/graph/operations.hpp"

namespace warpfrog::codegen {
namespace {

std::string spell(double number) {
  if (std::isnan(number)) return "math::not_a_number()";
  if (std::isinf(number)) return number > 0 ? "math::infinity()" : "-math::infinity()";
  return fmt::format("{:#}", number);
}

}  // namespace

Statements::Statements(const Graph& graph, std::string prefix, Headers& headers, std::string_view row_type)
    : graph_(graph),
      prefix_(std::move(prefix)),
      headers_(headers),
      row_type_(row_type),
      entries_(graph.size()) {}

void Statements::load(NodeId id, std::string expression, bool invariant) {
  entries_[id] = {.loaded_from = std::move(expression), .invariant = invariant};
}

std::string Statements::name(NodeId id) const { return fmt::format("{}{}", prefix_, id); }

std::string Statements::number(Real x, std::string_view type) {
  if (x.is_known()) return fmt::format("math::splat<{}>({})", type, spell(x.value()));
  write(x.id());
  if (entries_[x.id()].is_mask)
    return fmt::format("math::select({0}, math::splat<{1}>(1), {1}{{}})", name(x.id()), type);
  return type == type_of(x.id()) ? name(x.id()) : fmt::format("{}({})", type, name(x.id()));
}

std::string Statements::mask(Real x) {
  if (x.is_known()) return fmt::format("({} != 0.0)", number(x));
  write(x.id());
  return entries_[x.id()].is_mask ? name(x.id()) : fmt::format("({} != 0.0)", name(x.id()));
}

std::string Statements::compute(NodeId id) {
  const Primitive& primitive = *graph_.node(id).primitive;
  std::vector<std::string> x;
  for (const Real operand : graph_.operands(id)) {
    const bool as_mask = x.size() < max_arity && (primitive.mask_operands >> x.size() & 1) != 0;
    x.push_back(as_mask ? mask(operand) : number(operand, type_of(id)));
  }
  if (&primitive == &operations::sum) return fmt::format("{}", fmt::join(x, " + "));
  if (&primitive == &operations::dot) {
    std::string text = x[0];
    for (std::size_t i = 1; i < x.size(); ++i) text += (i % 2 == 1 ? " * " : " + ") + x[i];
    return text;
  }
  headers_.emplace(primitive.header);
  if (primitive.form == Primitive::Form::lane_function)
    return fmt::format("math::{}({})", primitive.code, fmt::join(x, ", "));
  if (primitive.form == Primitive::Form::scalar_function) {
    return fmt::format("math::each_lane([](auto... x) {{ return math::{}(x...); }}, {})", primitive.code,
                       fmt::join(x, ", "));
  }
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& operand : x) arguments.push_back(operand);
  return fmt::vformat(primitive.code, arguments);
}

// This keeps its own stack instead of recursing, since the body of a solver can be deep.
void Statements::write(NodeId id) {
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    Entry& entry = entries_[next];
    const bool computed = entry.loaded_from.empty();
    const auto operands = graph_.operands(next);
    const auto missing = std::find_if(operands.begin(), operands.end(),
                                      [&](Real x) { return !x.is_known() && !entries_[x.id()].written; });
    if (!entry.written && computed && missing != operands.end()) {
      pending.push_back(missing->id());
      continue;
    }
    pending.pop_back();
    if (entry.written) continue;
    if (computed) {
      entry.is_mask = graph_.node(next).primitive->gives_mask;
      entry.invariant = std::all_of(operands.begin(), operands.end(),
                                    [&](Real x) { return x.is_known() || entries_[x.id()].invariant; });
    }
    const std::string expression = computed ? compute(next) : entry.loaded_from;
    (entry.invariant ? before_loop : in_loop) +=
        fmt::format("const {} {} = {};\n", entry.is_mask ? "auto" : type_of(next), name(next), expression);
    entry.written = true;
  }
}

}  // namespace warpfrog::codegen
