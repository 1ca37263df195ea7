#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "host/formats/fit/fit.hpp"
#include "host/formats/text/csv.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

// Accepts "chain", the ".chain" of R's posterior, and CmdStanPy's "chain__".
bool is_spelling_of(std::string_view name, const std::string& word) {
  const std::string lower = lower_case(name);
  return lower == word || lower == "." + word || lower == word + "__";
}

// CmdStan writes `theta[1,2]` as "theta.1.2", and member 2 of the tuple `x[1]` as "x.1:2".
std::string stan_name(std::string_view column) {
  std::string name;
  bool in_brackets = false;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const char c = column[i];
    const std::size_t end = std::min(column.find_first_not_of("0123456789", i + 1), column.size());
    const bool starts_index = c == '.' && i > 0 && end > i + 1 &&
                              (end == column.size() || column[end] == '.' || column[end] == ':');
    if (starts_index) {
      name += std::exchange(in_brackets, true) ? ',' : '[';
      continue;
    }
    if (!std::isdigit(static_cast<unsigned char>(c)) && std::exchange(in_brackets, false)) name += ']';
    name += c == ':' && end > i + 1 ? '.' : c;
  }
  return printable(in_brackets ? name + ']' : name);
}

class DrawsTable {
 public:
  explicit DrawsTable(const std::filesystem::path& path)
      : text_(path),
        csv_(text_, [](std::string_view name) { return name == "lp__" || is_spelling_of(name, "chain"); }) {
    if (csv_.names().empty()) {
      refuse(
          "it is not a fit, a CmdStan CSV file with the column lp__, or a CSV file with the columns chain "
          "and draw");
    }
    for (std::size_t column = 0; column < csv_.names().size(); ++column) classify(column);
    if (chain_column_ && !draw_column_) refuse("it has a chain column but no draw column");
    while (csv_.next_row()) read_row();
    if (lines_.empty()) refuse("it has a header but no draws");
  }

  Fit to_fit() {
    Fit fit;
    SampleResult& run = fit.run;
    const std::vector<std::size_t> rows = chain_column_ ? rows_by_chain() : rows_after_warmup();
    run.chains = chain_column_ ? chain_names_.size() : 1;
    run.draws = rows.size() / run.chains;
    fit.max_depth = setting_count("max_depth").value_or(0);
    std::vector<double> numbers;
    numbers.reserve(variable_columns_.size() * rows.size());
    for (const std::size_t column : variable_columns_) {
      run.variables.push_back({stan_name(csv_.names()[column])});
      for (const std::size_t row : rows) numbers.push_back(cell(row, column));
    }
    run.values = {std::move(numbers), run.chains, run.draws};
    for_each_sample_stat(
        run.stats, [&]<class Number>(const char*, const char* name, std::vector<Number>& values) {
          const std::optional<std::size_t> column = csv_.find_column(name);
          if (!column) return;
          for (const std::size_t row : rows) {
            const double value = cell(row, *column);
            if (std::is_integral_v<Number> && !(value >= 0 && value <= std::numeric_limits<Number>::max())) {
              text_.fail(fmt::format("{} cannot be {}", name, value), lines_[row]);
            }
            values.push_back(static_cast<Number>(value));
          }
        });
    return fit;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw UserError(fmt::format("{}: {}", text_.name(), cause));
  }

  double cell(std::size_t row, std::size_t column) const {
    return cells_[row * csv_.names().size() + column];
  }

  void classify(std::size_t column) {
    const std::string& name = csv_.names()[column];
    // A program may have variables named chain and draw, and CmdStan's header always starts with lp__.
    const bool is_cmdstan = csv_.names().front() == "lp__" && !csv_.comments().empty();
    if (!is_cmdstan && !chain_column_ && is_spelling_of(name, "chain")) {
      chain_column_ = column;
    } else if (!is_cmdstan && !draw_column_ && is_spelling_of(name, "draw")) {
      draw_column_ = column;
    } else if (!name.empty() && name != ".iteration" && !name.ends_with("__")) {
      if (!variable_names_.insert(stan_name(name)).second)
        refuse(fmt::format("two columns are named {}", excerpt(name)));
      variable_columns_.push_back(column);
    }
  }

  void read_row() {
    lines_.push_back(csv_.line());
    for (std::size_t column = 0; column < csv_.names().size(); ++column) cells_.push_back(read_cell(column));
  }

  double read_cell(std::size_t column) {
    const std::string_view text = csv_[column].text;
    if (csv_.names()[column].empty()) return 0;  // the row names of R and pandas
    if (column == chain_column_ && !text.empty()) {
      return chain_names_.emplace(text, static_cast<double>(chain_names_.size())).first->second;
    }
    std::optional<double> value = csv_.number(column);
    // This is how R and pandas write NaN. The variable then has no statistics, so the gap is noticed.
    if (!value && (text.empty() || text == "NA")) value = undefined;
    if (!value || ((column == chain_column_ || column == draw_column_) && std::isnan(*value))) {
      text_.fail(fmt::format("column {} has {}, which is not a number", excerpt(csv_.names()[column]),
                             excerpt(text)),
                 csv_.line());
    }
    return *value;
  }

  std::vector<std::size_t> rows_by_chain() const {
    // Numbered chains are sorted, since a superchain is a run of consecutive ones. Named ones keep their
    // order.
    std::vector<double> rank(chain_names_.size());
    std::vector<std::size_t> length(chain_names_.size());
    for (const auto& [name, id] : chain_names_) {
      const double number = parse_number(name).value_or(undefined);
      rank[static_cast<std::size_t>(id)] = std::isnan(number) ? 0 : number;
    }
    const auto key = [&](std::size_t row) {
      const auto id = static_cast<std::size_t>(cell(row, *chain_column_));
      return std::tuple(rank[id], id, cell(row, *draw_column_));
    };
    std::vector<std::size_t> rows(lines_.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, key);
    if (const auto twin = std::ranges::adjacent_find(rows, {}, key); twin != rows.end()) {
      text_.fail(fmt::format("this row has the same chain and draw as line {}", lines_[*twin]),
                 lines_[*(twin + 1)]);
    }
    for (const std::size_t row : rows) ++length[std::get<1>(key(row))];
    const std::size_t longest = std::ranges::max(length);
    for (const auto& [name, id] : chain_names_) {
      const std::size_t draws = length[static_cast<std::size_t>(id)];
      if (draws == longest) continue;
      refuse(fmt::format("chain {} has {}, but another has {}. Is the file cut short?", excerpt(name),
                         counted(draws, "draw"), longest));
    }
    return rows;
  }

  // Finds a setting in a comment such as "#     thin = 1 (Default)".
  std::optional<std::string_view> setting(std::string_view key) const {
    for (const CsvRecord& record : csv_.comments()) {
      const std::string_view comment = record.text;
      const std::size_t equals = comment.find('=');
      if (equals == std::string_view::npos || trimmed(comment.substr(1, equals - 1)) != key) continue;
      const std::string_view value = trimmed(comment.substr(equals + 1));
      return value.substr(0, value.find(' '));
    }
    return std::nullopt;
  }

  std::optional<int> setting_count(std::string_view key) const {
    const std::optional<double> count = parse_number(setting(key).value_or(""));
    if (!count || !(*count >= 0 && *count <= std::numeric_limits<int>::max())) return std::nullopt;
    return static_cast<int>(*count);
  }

  std::vector<std::size_t> rows_after_warmup() const {
    if (const std::string_view method = setting("method").value_or("sample"); !method.starts_with("sampl")) {
      refuse(fmt::format("it comes from Stan's method {}, not from Markov chains", excerpt(method)));
    }
    const std::size_t thin = std::max(1, setting_count("thin").value_or(1));
    const auto thinned = [&](std::size_t iterations) { return (iterations + thin - 1) / thin; };
    const bool has_warmup = (setting("save_warmup") == "1" || setting("save_warmup") == "true") &&
                            setting("algorithm") != "fixed_param";
    const std::size_t warmup =
        has_warmup ? thinned(setting_count("num_warmup").value_or(setting_count("warmup").value_or(0))) : 0;
    const std::size_t expected = warmup + thinned(setting_count("num_samples").value_or(1));
    if (lines_.size() < expected || lines_.size() == warmup) {
      refuse(fmt::format("it has {}, where its settings promise {}. Is it cut short?",
                         counted(lines_.size(), "row"), expected));
    }
    if (setting("num_samples") && lines_.size() > expected) {
      refuse(
          fmt::format("it has {} rows, where its settings promise {}. Give each chain as a file of its own",
                      lines_.size(), expected));
    }
    std::vector<std::size_t> rows(lines_.size() - warmup);
    std::iota(rows.begin(), rows.end(), warmup);
    return rows;
  }

  TextFile text_;
  CsvReader csv_;
  std::optional<std::size_t> chain_column_;
  std::optional<std::size_t> draw_column_;
  std::vector<std::size_t> variable_columns_;
  std::set<std::string> variable_names_;
  std::map<std::string, double> chain_names_;  // each with its code in `cells_`
  std::vector<double> cells_;                  // [row][column]
  std::vector<std::size_t> lines_;
};

}  // namespace

Fit read_csv_fit(const std::filesystem::path& path) { return DrawsTable(path).to_fit(); }

}  // namespace warpfrog
