#include "host/report/true_values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/rows.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "models/library/checks.hpp"

namespace warpfrog::report {
namespace {

using Columns = std::vector<std::size_t>;

enum class Naming { indexes, labels_first };

// Maps each variable and element name to its columns. A numeric label may equal another element's index.
std::map<std::string, Columns> columns_by_name(const Fit& fit, Naming naming) {
  std::map<std::string, Columns> columns;
  std::size_t column = 0;
  for (const Row& row : select_rows(fit, {})) {
    const std::string variable(variable_of(row.element->name));
    columns[variable].push_back(column);
    if (row.element->name != variable) {
      columns.try_emplace(row.element->name, Columns{column});
      if (naming == Naming::labels_first) columns[row.label] = {column};
    }
    ++column;
  }
  return columns;
}

// A CSV file's columns are in any order, so they are matched by name. Empty if the shapes differ.
Columns columns_of_values(const Columns& all, const std::map<std::string, Columns>& columns,
                          const std::string& name, const DataVariable& value) {
  if (all.size() != value.values.size()) return {};
  if (all.size() == 1) return all;
  Columns ordered;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto found = columns.find(element_name(name, indexes_at(i, value.dims)));
    if (found == columns.end()) return {};
    ordered.push_back(found->second[0]);
  }
  return ordered;
}

}  // namespace

TrueValues::TrueValues(const std::vector<std::string>& sources, Data values) : values_(std::move(values)) {
  for (const std::string& source : sources) {
    const std::size_t equals = source.rfind('=');
    std::error_code unreadable;
    if (equals == std::string::npos || std::filesystem::exists(source, unreadable)) {
      for (auto& [name, value] : read_values(source)) add_variable(values_, name, std::move(value));
      continue;
    }
    const std::string name(trimmed(source.substr(0, equals)));
    add_variable(values_, name, parse_value(option_name("truth"), name, source.substr(equals + 1)));
    typed_.insert(name);
  }
}

void TrueValues::mark(Posterior& posterior) {
  if (values_.empty()) return;
  const std::map<std::string, Columns> columns = columns_by_name(posterior.fit, Naming::labels_first),
                                       by_indexes = columns_by_name(posterior.fit, Naming::indexes);
  std::vector<double> truths(posterior.fit.run.summary.size(), undefined);
  for (const auto& [name, value] : values_) {
    if (!columns.contains(name)) continue;
    if (!value.fault.empty())
      throw UserError(fmt::format("{}: {} {}", option_name("truth"), excerpt(name), value.fault));
    const Columns ordered = columns_of_values(columns.at(name), by_indexes, name, value);
    if (ordered.empty()) {
      faults_[name] = fmt::format("{} has {} in {}, and its true value has {}", excerpt(name),
                                  counted(columns.at(name).size(), "element"), posterior.name,
                                  value.dims.empty() ? "one" : "the size " + to_string(value.dims));
      continue;
    }
    used_.insert(name);
    for (std::size_t i = 0; i < ordered.size(); ++i) truths[ordered[i]] = value.values[i];
  }
  for (Element& element : posterior.elements) element.truth = truths[element.column];
}

void TrueValues::require_used(const Notify& notify) const {
  std::vector<std::string> unknown;
  for (const auto& [name, value] : values_) {
    if (used_.contains(name)) continue;
    if (faults_.contains(name)) throw UserError(option_name("truth") + ": " + faults_.at(name));
    if (typed_.contains(name) || used_.empty())
      throw UserError(
          fmt::format("{}: there is no variable {} among the draws", option_name("truth"), excerpt(name)));
    unknown.push_back(name);
  }
  if (!unknown.empty())
    notify(fmt::format("{}: the draws have no {}", option_name("truth"), listed(unknown)));
}

}  // namespace warpfrog::report
