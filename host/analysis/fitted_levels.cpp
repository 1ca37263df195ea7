#include "host/analysis/fitted_levels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/data/csv_terms.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog {
namespace {

using Levels = std::vector<std::string>;

// Maps each size that has labels, as the program spells it, to its levels.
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
    const std::string& level = given[static_cast<std::size_t>(code) - 1];
    const auto found = std::ranges::find(fitted, printable(level));
    if (found == fitted.end()) {
      throw UserError(fmt::format("{} has the level {}, which the fit lacks. It has {}", name, excerpt(level),
                                  listed(fitted)));
    }
    code = static_cast<double>(found - fitted.begin() + 1);
  }
}

// Drops the labels that only the new file's levels gave to the fit's variables.
void require_same_labels(LabelledData& data, const LabelsByName& fitted,
                         const std::vector<Declaration>& declarations) {
  const std::map<std::string, Levels> before = levels_by_size(fitted, declarations);
  const auto has_its_fitted_labels = [&](const std::string& name) {
    return !labels_of(data.labels, name).empty() && labels_of(data.labels, name) == labels_of(fitted, name);
  };
  for (const auto& [size, given] : levels_by_size(data.labels, declarations)) {
    const auto found = before.find(size);
    if (found == before.end() || found->second == given) continue;
    for (const Declaration& declaration : declarations) {
      if (!data.values.contains(declaration.name)) {
        data.labels.erase(declaration.name);
      } else if (std::ranges::count(declaration.sizes, size) > 0 &&
                 !has_its_fitted_labels(declaration.name)) {
        throw UserError(fmt::format("{} runs over {} in the new data, but over {} in the fit. {}",
                                    declaration.name, listed(given), listed(found->second),
                                    std::ranges::is_permutation(given, found->second)
                                        ? "Give them in the fit's order"
                                        : "Give the new data rows of every level, or give it as JSON"));
      }
    }
  }
}

// The baseline has no column, so equal labels do not show that the levels are equal.
void require_same_indicators(const std::string& matrix, const Levels& given, const LevelsByName& fitted) {
  const auto found = fitted.find(matrix);
  if (found == fitted.end() || std::ranges::equal(given, found->second, {}, printable)) return;
  throw UserError(
      fmt::format("{} is made from the levels {} in the new data, but from {} in the fit. Give the new data "
                  "rows of just those levels, or bind each indicator as COLUMN=LEVEL",
                  matrix, listed(given), listed(found->second)));
}

void require_plain_codes(const std::string& name, const Data& data, const Levels& levels) {
  const auto given = data.find(name);
  if (given == data.end() || given->second.values.empty() || !look_like_other_codes(levels)) return;
  const auto is_level = [&](double value) { return std::ranges::count(levels, value, parse_number) > 0; };
  if (!std::ranges::all_of(given->second.values, is_level)) return;
  throw UserError(
      fmt::format("the numbers of {} in {} could be codes, or the fit's levels {}. Give the levels as a "
                  "column of a CSV file or a DataFrame",
                  name, given->second.source, listed(levels)));
}

}  // namespace

void use_fitted_levels(LabelledData& data, const LabelledData& fitted, const Program& program,
                       const Notify& notify) {
  const std::vector<Declaration> declarations = program.declarations();
  require_same_labels(data, fitted.labels, declarations);
  for (const Declaration& declaration : declarations) {
    const auto given = data.levels.find(declaration.name);
    const Levels* levels = levels_in_fit(declaration, declarations, fitted);
    if (given == data.levels.end()) {
      if (levels != nullptr && declaration.sizes.size() == 1)
        require_plain_codes(declaration.name, data.values, *levels);
      continue;
    }
    if (declaration.sizes.size() == 2) {
      require_same_indicators(declaration.name, given->second, fitted.levels);
      continue;
    }
    if (levels == nullptr && fitted.values.contains(declaration.name)) {
      throw UserError(
          fmt::format("{} has levels in the new data, but the fit was given numbers. Give it those codes",
                      declaration.name));
    }
    if (levels == nullptr || *levels == given->second) continue;
    renumber(data.values.at(declaration.name), declaration.name, given->second, *levels);
    notify(fmt::format("{} is numbered as in the fit, from 1 to {} for {}", declaration.name, levels->size(),
                       listed(*levels)));
    if (data.values.contains(declaration.upper) && fitted.values.contains(declaration.upper))
      data.values[declaration.upper] = fitted.values.at(declaration.upper);
  }
}

}  // namespace warpfrog
