#include "host/services/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "diagnostics/probabilities.hpp"
#include "host/formats/text/text_file.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t most_rows = 40;
// An element of an integer variable takes two rows, so a short table shows fewer of them.
constexpr std::size_t most_labels = 8;

Cells header(bool has_nested, std::optional<double> hdi_mass) {
  Cells cells = {"", "mean", "sd", "5%", "50%", "95%", "mcse", "ess_bulk", "ess_tail", "rhat"};
  if (hdi_mass)
    cells.insert(cells.begin() + 6,
                 {fmt::format("hdi{:g}_low", 100 * *hdi_mass), fmt::format("hdi{:g}_high", 100 * *hdi_mass)});
  if (has_nested) cells.emplace_back("nested");
  return cells;
}

Cells cells_of(const Row& row, bool has_nested, bool has_hdi) {
  const Summary& s = row.element->summary;
  const double scale = scale_of(s);
  Cells cells = {row.label};
  for (const double value : {s.mean, s.sd, s.q5, s.q50, s.q95}) cells.push_back(at_scale(value, scale, 3));
  if (has_hdi) cells.insert(cells.end(), {at_scale(s.hdi_low, scale, 3), at_scale(s.hdi_high, scale, 3)});
  cells.insert(cells.end(), {at_scale(s.mcse_mean, s.mcse_mean, 2), fixed(s.ess_bulk, 0),
                             fixed(s.ess_tail, 0), fixed(s.rhat, 3)});
  if (has_nested) cells.push_back(fixed(s.rhat_nested, 3));
  return cells;
}

std::vector<std::span<Row>> group_by_variable(std::vector<Row>& rows) {
  std::vector<std::span<Row>> groups;
  for (auto first = rows.begin(); first != rows.end(); first += std::ssize(groups.back())) {
    const auto is_other = [&](const Row& row) {
      return variable_of(row.element->name) != variable_of(first->element->name);
    };
    groups.emplace_back(first, std::find_if(first, rows.end(), is_other));
  }
  return groups;
}

// The most rows that each variable can have in a short table, so that long ones do not crowd out scalars.
std::size_t rows_per_variable(const std::vector<std::span<Row>>& groups) {
  for (std::size_t limit = most_rows; limit > 1; --limit) {
    std::size_t total = 0;
    for (const std::span<Row> group : groups) total += std::min(group.size(), limit);
    if (total <= most_rows) return limit;
  }
  return 1;
}

// Lists the likeliest values of each integer parameter, in ascending order.
std::string probabilities_text(const std::vector<Row>& integers) {
  constexpr std::size_t most_values = 7;
  if (integers.empty()) return "";
  std::size_t width = 0;
  for (const Row& row : integers) width = std::max(width, row.label.size());
  std::string text = "\nThe probability of each value:\n";
  for (const Row& row : integers) {
    std::vector<ValueProbability> values = value_probabilities(row.integer_draws.by_column());
    std::ranges::stable_sort(values, std::greater(), &ValueProbability::probability);
    double others = 0;
    for (; values.size() > most_values; values.pop_back()) others += values.back().probability;
    std::ranges::sort(values, {}, &ValueProbability::value);
    text += fmt::format("{:{}}", row.label, width);
    for (const ValueProbability& each : values)
      text += fmt::format("  {}: {:.3f}", each.value, each.probability);
    text += others > 0 ? fmt::format("  others: {:.3f}\n", others) : "\n";
  }
  return text;
}

}  // namespace

std::string summary_table(const Fit& fit, const View& view, std::optional<double> hdi_mass,
                          const std::string& hint) {
  std::vector<Row> rows = select_rows(fit, view.only);
  const bool has_nested = hdi_mass && fit.run.superchains > 1;
  const std::vector<std::span<Row>> groups = group_by_variable(rows);
  const std::size_t limit = view.all_rows || !view.only.empty() ? rows.size() : rows_per_variable(groups);
  std::vector<Cells> table = {header(has_nested, hdi_mass)};
  std::size_t hidden = 0;
  std::vector<Row> integers;
  for (const std::span<Row> group : groups) {
    const bool is_brief = limit < rows.size() && !group[0].integer_draws.empty();
    const std::size_t shown = std::min({group.size(), limit, is_brief ? most_labels : limit});
    if (shown < group.size())
      std::ranges::stable_sort(group, std::greater(),
                               [](const Row& row) { return trouble(row.element->summary); });
    for (const Row& row : group.first(shown))
      table.push_back(cells_of(row, has_nested, hdi_mass.has_value()));
    std::ranges::copy_if(group.first(shown), std::back_inserter(integers),
                         [](const Row& row) { return !row.integer_draws.empty(); });
    if (shown == group.size()) continue;
    table.push_back(
        {fmt::format("  ... and {} more of {}", group.size() - shown, variable_of(group[0].element->name))});
    hidden += group.size() - shown;
  }
  std::string text = lay_out(std::move(table)) + probabilities_text(integers);
  if (hidden == 0) return text;
  return fmt::format("{}\nLong variables show their worst-mixed elements first. {}\n", text, hint);
}

std::string shape_of(std::size_t chains, std::size_t draws) {
  return fmt::format("{} of {}", counted(chains, "chain"), counted(draws, "draw"));
}

std::string lines_text(const std::vector<SourceLine>& lines, const std::string& ending) {
  std::string text = "Taken as observations:\n";
  for (const SourceLine& line : lines)
    text += fmt::format("  line {}: {}\n", line.number, printable(trimmed(line.text)));
  return lines.empty() ? "" : text + ending;
}

std::string verdict_text(const SampleResult& run, const View& view) {
  const char* const text = run.verdict.converged
                               ? "Converged: the diagnostics give no reason to distrust these numbers.\n"
                               : "NOT CONVERGED: do not trust these numbers.\n";
  return text + bullets(run.verdict.warnings, view);
}

}  // namespace warpfrog
