#include "host/analysis/fitted_levels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/files/text_file.hpp"

namespace warpfrog {
namespace {

using Levels = std::vector<std::string>;

// For each size that has labels, as the program spells it.
std::map<std::string, Levels> levels_by_size(const LabelsByName& labels,
                                             const std::vector<Declaration>& declarations) {
  std::map<std::string, Levels> levels;
  for (const Declaration& declaration : declarations) {
    const Labels& own = labels_of(labels, declaration.name);
    for (std::size_t d = 0; d < std::min(own.size(), declaration.sizes.size()); ++d) {
      if (!own[d].empty()) levels.emplace(declaration.sizes[d], own[d]);
    }
  }
  return levels;
}

void renumber(DataVariable& codes, const std::string& name, const Levels& given, const Levels& fitted) {
  for (double& code : codes.values) {
    if (!(code >= 1 && code <= static_cast<double>(given.size()))) continue;
    const std::string& level = given[static_cast<std::size_t>(code) - 1];
    const auto found = std::ranges::find(fitted, level);
    if (found == fitted.end()) {
      throw UserError(fmt::format("{} has the level {}, which the fit lacks. It has {}", name, excerpt(level),
                                  listed(fitted)));
    }
    code = static_cast<double>(found - fitted.begin() + 1);
  }
}

}  // namespace

void use_fitted_levels(LabelledData& data, const LabelsByName& fitted, const Program& program) {
  const std::vector<Declaration> declarations = program.declarations();
  const std::map<std::string, Levels> before = levels_by_size(fitted, declarations);
  for (const auto& [size, given] : levels_by_size(data.labels, declarations)) {
    const auto found = before.find(size);
    if (found == before.end() || found->second == given) continue;
    for (const Declaration& declaration : declarations) {
      const auto variable = data.values.find(declaration.name);
      if (variable == data.values.end()) {
        data.labels.erase(declaration.name);
      } else if (std::ranges::count(declaration.sizes, size) > 0) {
        throw UserError(
            fmt::format("{} runs over {} in the new data, but over {} in the fit. Give the new data rows of "
                        "every level, or give it as JSON",
                        declaration.name, listed(given), listed(found->second)));
      } else if (declaration.is_integer && declaration.upper == size) {
        renumber(variable->second, declaration.name, given, found->second);
      }
    }
    if (data.values.contains(size)) data.values[size].values = {static_cast<double>(found->second.size())};
  }
}

}  // namespace warpfrog
