#include "host/analysis/rows.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "host/formats/text/text_file.hpp"
#include "models/library/value.hpp"

namespace warpfrog {

std::vector<Row> select_rows(const Fit& fit, const std::vector<std::string>& only) {
  require_variables(fit, only);
  std::vector<Row> rows;
  const DrawTable values = fit.run.values.read_ahead();
  const NamedSummary* element = fit.run.summary.data();
  for (const Variable& variable : fit.run.variables) {
    const Labels& labels = labels_of(fit.labels, variable.name);
    const bool is_wanted = only.empty() || std::ranges::count(only, variable_of(variable.name)) > 0;
    for (std::size_t i = 0, count = element_count(variable.dims); i < count; ++i, ++element) {
      if (!is_wanted) continue;
      rows.push_back({element, labels.empty() ? element->name
                                              : printable(element_name(
                                                    variable.name, indexes_at(i, variable.dims), labels))});
      if (!variable.is_integer || variable.role != Variable::Role::parameter) continue;
      rows.back().integer_draws = values.columns(element - fit.run.summary.data(), 1);
    }
  }
  return rows;
}

std::string with_labels(const std::string& text, const LabelsByName& labels) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = text.find('[', open)) != std::string::npos; ++open) {
    const std::size_t start = text.find_last_of(" (", open) + 1, close = text.find(']', open);
    if (start < done || close == std::string::npos) continue;
    const std::string name = text.substr(start, open - start);
    const Labels& own = labels_of(labels, name);
    std::vector<int> indexes;
    std::istringstream list(text.substr(open + 1, close - open - 1));
    for (int index = 0; list >> index; list.ignore()) indexes.push_back(index);
    const auto is_valid = [](int index, const auto& names) {
      return names.empty() || (index >= 1 && index <= std::ssize(names));
    };
    if (own.empty() || !std::ranges::equal(indexes, own, is_valid)) continue;
    result += text.substr(done, start - done) + printable(element_name(name, indexes, own));
    done = close + 1;
  }
  return result + text.substr(done);
}

void label_warnings(Fit& fit) {
  for (std::string& warning : fit.run.verdict.warnings) warning = with_labels(warning, fit.labels);
}

double trouble(const Summary& s) {
  if (!std::isfinite(s.mean)) return HUGE_VAL;
  return std::fmax(0, std::fmax((s.rhat - 1) / 0.01, 400 / std::fmin(s.ess_bulk, s.ess_tail)));
}

// Heavy tails make the sd far wider than the bulk.
double scale_of(const Summary& s) { return s.q95 > s.q5 ? std::fmin(s.sd, s.q95 - s.q5) : s.sd; }

}  // namespace warpfrog
