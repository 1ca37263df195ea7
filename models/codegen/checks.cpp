// Emits the code that tests the requirements of a loop of terms. See kernels/math/checks.hpp.
#include "models/graph/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/math/checks.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::codegen {

std::string emit_checks(Context& context, const Graph& body, Real holds, const std::string& prefix,
                        Statements& statements, Pass& pass) {
  // The requirements of one code are tested together, with one select for each row.
  struct Group {
    Real code;
    std::string mask;
  };
  std::vector<Group> groups;
  std::string row;
  for (std::vector<Real> pending = {holds}; !pending.empty();) {
    const Real next = pending.back();
    pending.pop_back();
    if (next.is_literal(1)) continue;
    const std::span<const Real> x = next.is_known() ? std::span<const Real>() : body.operands(next.id());
    if (checks::is(body, next, operations::logical_and)) {
      pending.insert(pending.end(), x.rbegin(), x.rend());
    } else if (checks::is(body, next, checks::print)) {
      context.prints = true;
      row += fmt::format("checks.prints = math::select({}, math::splat<T>(1), checks.prints);\n",
                         statements.mask(x[0]));
    } else {
      const bool has_code = checks::is(body, next, checks::coded);
      const Real code = has_code ? x[1] : math::unnamed_failure;
      const std::string mask = statements.mask(has_code ? x[0] : next);
      const auto group =
          std::ranges::find_if(groups, [&](const Group& g) { return identical(g.code, code); });
      if (group == groups.end()) {
        groups.push_back({code, mask});
      } else {
        group->mask += " && " + mask;
      }
    }
  }
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const std::string name = fmt::format("{}failure{}", prefix, k);
    pass.before += fmt::format("T {} = math::splat<T>(math::failure_codes);\n", name);
    row += fmt::format("{0} = math::select({1}, {0}, {2});\n", name, groups[k].mask,
                       statements.number(groups[k].code));
    pass.after += fmt::format("checks.fail({});\n", name);
  }
  return row;
}

}  // namespace warpfrog::codegen
