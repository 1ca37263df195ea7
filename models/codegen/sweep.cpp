#include "models/codegen/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/integers/sweep.hpp"

namespace warpfrog {
namespace {

// The multiply-adds to try one value of one integer, apart from evaluating its Markov blanket.
constexpr double gibbs_work = 50;
constexpr double metropolis_work = 200;

constexpr std::string_view blankets_source = R"(
namespace warpfrog::group{0} {{
struct Blankets {{
  template <class T, class Team, class Memory>
  WF_INLINE static void call(const Team& team, Tables tables, Memory value) {{ write_outputs<T>(team, tables, value); }}
}};
}}
)";

constexpr std::string_view entry_source = R"(
#include "kernels/integers/sweep.hpp"
namespace warpfrog {{
template <class T, class Team, class Memory>
static WF_FUNCTION T log_density(const Team& team, Tables tables, Memory value, Memory adjoint) {{
return whole::log_density<T>(team, tables_at(tables, tables.indexes), value, adjoint);
}}

template <class T, class Team, class Memory>
static WF_FUNCTION T sweep_integers(const Team& team, Tables tables, Memory value, Memory adjoint, const SweepOrder<T>& order) {{
Sweep<T, Team, Memory> sweep(team, tables, value, adjoint, order);
{}return sweep.log_chance();
}}
}}
)";

// Appends the source and the tables of `part`, and returns where its indexes and its numbers start.
std::vector<int> include(Kernel& kernel, const Kernel& part) {
  std::vector<int> starts = {static_cast<int>(kernel.indexes.size()),
                             static_cast<int>(kernel.numbers.size())};
  kernel.source += part.source;
  kernel.indexes.insert(kernel.indexes.end(), part.indexes.begin(), part.indexes.end());
  kernel.numbers.insert(kernel.numbers.end(), part.numbers.begin(), part.numbers.end());
  kernel.value_slots = std::max(kernel.value_slots, part.value_slots);
  kernel.adjoint_slots = std::max(kernel.adjoint_slots, part.adjoint_slots);
  return starts;
}

// Returns where the table for `Sweep::update` starts.
int include_group(Kernel& kernel, const IntegerGroup& group, const Kernel& blankets) {
  std::vector<int> table = include(kernel, blankets);
  table.insert(table.end(), {group.candidates, static_cast<int>(group.colours.size())});
  for (const std::vector<int>& colour : group.colours) {
    const int size = static_cast<int>(colour.size());
    table.push_back(size);
    for (const int i : colour) {
      table.insert(table.end(),
                   {group.first_input + i, blankets.output_slots[i], static_cast<int>(group.support.lower[i]),
                    static_cast<int>(group.support.upper[i])});
    }
    kernel.adjoint_slots = std::max(kernel.adjoint_slots, scratch_per_integer * size);
    kernel.sweep_work += group.candidates > 0
                             ? group.candidates * (blankets.work + gibbs_work * size)
                             : (metropolis_proposals + 1) * (blankets.work + metropolis_work * size);
  }
  kernel.indexes.insert(kernel.indexes.end(), table.begin(), table.end());
  return static_cast<int>(kernel.indexes.size() - table.size());
}

}  // namespace

// `Kernel::indexes` begins with the two offsets of the density's tables, and then one for each group's.
Kernel emit_log_density(const IntegerPlan& plan, Sharing sharing, bool with_gradient, Precision precision) {
  if (plan.count == 0)
    return emit_log_density(plan.log_density, sharing, with_gradient, precision, plan.constants);
  const Kernel density = emit_part(plan.log_density, sharing, with_gradient ? plan.continuous() : 0, "whole");
  Kernel kernel{.inputs = density.inputs,
                .work = density.work,
                .serial_work = density.serial_work,
                .integers = plan.count,
                .constants = plan.constants};
  kernel.indexes.resize(2 + plan.groups.size());
  const std::vector<int> starts = include(kernel, density);
  std::ranges::copy(starts, kernel.indexes.begin());
  std::string updates;
  for (std::size_t g = 0; g < plan.groups.size(); ++g) {
    const IntegerGroup& group = plan.groups[g];
    const int start = include_group(
        kernel, group, emit_part(group.blankets, sharing, std::nullopt, fmt::format("group{}", g)));
    kernel.indexes[2 + g] = start;
    kernel.source += fmt::format(blankets_source, g);
    updates +=
        fmt::format("sweep.template update<group{}::Blankets, {}>(tables.indexes + tables.indexes[{}]);\n", g,
                    group.candidates > 0, 2 + g);
  }
  kernel.source += fmt::format(entry_source, updates);
  return kernel;
}

}  // namespace warpfrog
