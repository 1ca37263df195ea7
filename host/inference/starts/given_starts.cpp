#include "host/inference/starts/given_starts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/option_text.hpp"
#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

// Returns the given values of `variable` if there is one for each chain, or else null.
const DataVariable* find_for_each_chain(const Data& values, const Variable& variable) {
  const auto found = values.find(variable.name);
  if (variable.role != Variable::Role::parameter || found == values.end()) return nullptr;
  const DataVariable& given = found->second;
  const bool has_chains = given.fault.empty() && given.dims.size() == variable.dims.size() + 1;
  return has_chains && given.dims.front() > 0 ? &given : nullptr;
}

}  // namespace

void check_given_starts(const Model& model, const Data& values) {
  const auto is_given = [&](const Variable& variable) {
    return variable.role == Variable::Role::parameter && values.contains(variable.name);
  };
  if (values.empty() || std::ranges::any_of(model.output_variables(), is_given)) return;
  throw UserError(
      fmt::format("{}: nothing in this file is named like a parameter, so {} would have no effect",
                  values.begin()->second.source, option_name("init")));
}

std::optional<int> count_given_starts(const Model& model, const SampleOptions& options) {
  std::optional<int> count;
  for (const Variable& variable : model.output_variables()) {
    const DataVariable* const given = find_for_each_chain(options.init_values, variable);
    if (given == nullptr) continue;
    const int chains = count.value_or(options.chains.value_or(given->dims.front()));
    if (given->dims.front() != chains) {
      throw UserError(fmt::format("{}: `{}` has starts for {}, but the run has {}", given->source,
                                  variable.name, counted(given->dims.front(), "chain"), chains));
    }
    count = chains;
  }
  return count;
}

Data given_start(const Model& model, const Data& values, std::size_t chain) {
  Data start;
  for (const Variable& variable : model.output_variables()) {
    if (const DataVariable* const given = find_for_each_chain(values, variable)) {
      const std::size_t size = given->values.size() / given->dims.front();
      const double* const first = given->values.data() + chain * size;
      start[variable.name] = {{given->dims.begin() + 1, given->dims.end()},
                              {first, first + size},
                              fmt::format("{} (chain {})", given->source, chain + 1)};
    } else if (const auto found = values.find(variable.name); found != values.end()) {
      start.insert(*found);
    }
  }
  return start;
}

}  // namespace warpfrog
