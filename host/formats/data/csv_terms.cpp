#include "host/formats/data/csv_terms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/data/bands.hpp"
#include "host/formats/text/csv.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

// A column with more levels than this holds names or identifiers, and its indicators would make a huge
// matrix.
constexpr std::size_t most_indicator_levels = 1000;

Term parse_term(const CsvField& field) {
  constexpr std::string_view factor = "factor(", ordered = "ordered(";
  const std::string text(field.text);
  if (field.is_quoted) return {{text}};
  if (text.starts_with(factor) && text.ends_with(')')) {
    return {{text.substr(factor.size(), text.size() - factor.size() - 1), true}};
  }
  if (const std::size_t colon = text.find(':');
      text.starts_with(ordered) && text.ends_with(')') && colon != std::string::npos) {
    Term term{{std::string(trimmed(text.substr(ordered.size(), colon - ordered.size()))), true}};
    std::string list = text.substr(colon + 1, text.size() - colon - 2);
    std::vector<CsvField> levels;
    split_record(list, '|', levels);
    for (const CsvField& level : levels) term.fixed_levels.push_back(composed(printable(level.text)));
    return term;
  }
  if (const std::size_t equals = text.find('='); equals != std::string::npos) {
    return {{text.substr(0, equals), true}, text.substr(equals + 1)};
  }
  return {.request = {text}, .is_intercept = text == "1"};
}

Predictor indicator_of(const std::string& level, const Term& term) {
  Predictor predictor{printable(term.request.name + "=" + level), term.column};
  for (const std::string& own : term.column->levels) predictor.indicator.push_back(own == level);
  return predictor;
}

}  // namespace

std::vector<Term> parse_recipe(std::string recipe, const std::vector<std::string>& files) {
  const auto file =
      std::ranges::find_if(files, [&](const std::string& name) { return recipe.starts_with(name + ':'); });
  if (file != files.end()) recipe.erase(0, file->size() + 1);
  std::vector<CsvField> fields;
  split_record(recipe, ',', fields);
  std::vector<Term> terms;
  for (const CsvField& field : fields) {
    terms.push_back(parse_term(field));
    if (file != files.end()) terms.back().file = *file;
  }
  return terms;
}

bool look_like_other_codes(const std::vector<std::string>& levels) {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const std::optional<double> number = parse_number(levels[i]);
    if (number && *number != static_cast<double>(i + 1)) return true;
  }
  return false;
}

const std::vector<std::string>* levels_in_fit(const Declaration& variable,
                                              const std::vector<Declaration>& declarations,
                                              const LabelledData& fitted) {
  if (fitted.levels.contains(variable.name)) return &fitted.levels.at(variable.name);
  if (fitted.values.contains(variable.name) || variable.upper.empty() || !variable.is_integer) return nullptr;
  for (const Declaration& other : declarations) {
    if (other.upper == variable.upper && fitted.levels.contains(other.name))
      return &fitted.levels.at(other.name);
  }
  return nullptr;
}

void recall_levels(std::vector<Term>& terms, const Declaration& variable,
                   const std::vector<Declaration>& declarations, const LabelledData& fitted) {
  const std::vector<std::string>* const found = levels_in_fit(variable, declarations, fitted);
  if (found == nullptr) return;
  const std::vector<std::string>& levels = *found;
  if (variable.sizes.size() == 1 && !terms.empty())
    terms[0].request.as_levels |= look_like_other_codes(levels);
  const Labels& labels = labels_of(fitted.labels, variable.name);
  if (labels.size() != 2) return;
  // The fit lists the levels of a matrix's columns one column after another. It has a label for each
  // indicator, that is for each level but a column's first.
  auto next = levels.begin();
  for (Term& term : terms) {
    if (term.is_intercept || term.level || next == levels.end()) continue;
    const auto has_indicator = [&](const std::string& level) {
      return std::ranges::count(labels[1], printable(term.request.name + "=" + level)) > 0;
    };
    const auto count = std::ranges::count_if(labels[1], [&](const std::string& label) {
      return label.starts_with(printable(term.request.name + "="));
    });
    if (count == 0) continue;
    if (count >= levels.end() - next || !std::all_of(next + 1, next + 1 + count, has_indicator)) return;
    term.fixed_levels.assign(next, next + 1 + count);
    term.request.as_levels = term.is_fitted = true;
    next += 1 + count;
  }
}

void adopt_fixed_levels(Term& term) {
  for (const std::string& level : term.column->levels) {
    const auto found = std::ranges::find(term.fixed_levels, printable(level));
    if (found == term.fixed_levels.end()) {
      throw UserError(fmt::format("{}: column {} has the level {}, which {} lacks. It has {}",
                                  term.column->file, excerpt(term.request.name), excerpt(level),
                                  term.is_fitted ? "the fit" : "ordered()", listed(term.fixed_levels)));
    }
    *found = level;
  }
  term.levels = term.fixed_levels;
  term.keeps_order = true;
}

void require_distinct(const std::vector<std::string>& levels, const Term& term) {
  if (term.request.as_levels) return;
  std::map<std::string, std::string_view> spellings;
  for (const std::string& level : levels) {
    std::string plain = folded(level);
    const bool has_decimal_points = is_band(level);
    std::erase_if(plain, [&](char c) {
      return (c == '.' && !has_decimal_points) || c == ' ' || c == '\t' || c == '\r' || c == '\n';
    });
    const auto [first, is_new] = spellings.emplace(std::move(plain), level);
    if (is_new) continue;
    throw UserError(
        fmt::format("{}: column {} has both {} and {}. Spell them alike, or bind factor({}) with {} "
                    "if they are different levels",
                    term.column->file, excerpt(term.request.name), excerpt(first->second), excerpt(level),
                    printable(term.request.name), option_name("columns")));
  }
}

std::vector<Predictor> predictors_of(const Term& term) {
  if (term.is_intercept) return {{"intercept"}};
  if (term.column->levels.empty()) return {{printable(term.request.name), term.column}};
  const std::vector<std::string> levels = ordered_levels(term.levels, term.keeps_order);
  const std::string place = fmt::format("{}: column {}", term.column->file, excerpt(term.request.name));
  if (term.level) {
    if (std::ranges::count(levels, *term.level) > 0) return {indicator_of(*term.level, term)};
    throw UserError(
        fmt::format("{} has no level {}. Its levels are {}", place, excerpt(*term.level), listed(levels)));
  }
  if (levels.size() < 2 || levels.size() > most_indicator_levels) {
    throw UserError(fmt::format("{} has {}, and indicator columns need from 2 to {}", place,
                                counted(levels.size(), "level"), most_indicator_levels));
  }
  require_distinct(levels, term);
  std::vector<Predictor> predictors;
  for (std::size_t i = 1; i < levels.size(); ++i) predictors.push_back(indicator_of(levels[i], term));
  return predictors;
}

}  // namespace warpfrog
