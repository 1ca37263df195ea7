#include "host/formats/data/csv_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "host/formats/data/bands.hpp"
#include "host/formats/text/csv.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

bool is_missing(const CsvField& field) {
  constexpr std::array<std::string_view, 7> spellings = {"na", "n/a", "nan", "-nan", "null", "<na>", "#n/a"};
  // R quotes the text "NA", but not its missing value.
  if (field.is_quoted && field.text == "NA") return false;
  return field.text.find_first_not_of("?.-") == std::string_view::npos ||
         std::ranges::count(spellings, lower_case(field.text)) > 0 ||
         (field.text.starts_with('#') && (field.text.ends_with('!') || field.text.ends_with('?')));
}

// Text such as "1,200", "$5" or "12 kg" is meant as a number, and must not silently become a level.
bool looks_like_a_number(std::string_view text) {
  const auto* const first = std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) != 0; });
  const bool is_other_script =
      text.size() > 6 && std::ranges::all_of(text.substr(0, 6), [](char c) { return c & 0x80; });
  return first != text.end() && std::isdigit(static_cast<unsigned char>(*first)) && !is_other_script;
}

class ColumnBuilder {
 public:
  ColumnBuilder(std::size_t index, bool as_levels, Column& column)
      : index_(index), as_levels_(as_levels), column_(column) {}

  void add(CsvReader& csv) {
    add(csv[index_], as_levels_ ? NAN : csv.number(index_).value_or(NAN), csv.line());
  }

  // `number` is the value of the field, or NaN if the field is text or is to be read as a level.
  void add(const CsvField& field, double number, std::size_t line) {
    column_.values.push_back(number);
    const auto blame = [&](Column::Fault& fault, const char* complaint) {
      if (fault.row == 0)
        fault = {column_.values.size(), line,
                 fmt::format(fmt::runtime(complaint), excerpt(field.text), option_name("columns"))};
    };
    if (!std::isnan(number)) {
      has_numbers_ = true;
    } else if (is_missing(field)) {
      blame(column_.fault, "is missing (it reads {}). Remove the row, or fill it in");
    } else if (!is_utf8(field.text)) {
      blame(column_.fault, "is {}, which is not UTF-8. Save the file as CSV UTF-8");
    } else if (!as_levels_ && looks_like_a_number(field.text) && !is_level(field.text)) {
      blame(column_.fault,
            "is {}, not a plain number. Save numbers without units or thousands separators, and with a "
            "decimal point. If these are levels, bind factor(COLUMN) with {}");
    } else {
      blame(column_.first_text,
            column_.keeps_order ? "is the category {}, not a number" : "is {}, not a number");
      column_.values.back() = position_of(field.text);
    }
  }

  double position_of(std::string_view text) {
    const auto [level, is_new] = codes_.try_emplace(std::string(text), static_cast<double>(codes_.size()));
    if (is_new) column_.levels.push_back(composed(level->first));
    return level->second;
  }

  void finish() {
    const std::size_t text_row = column_.first_text.row;
    if (has_numbers_ && text_row > 0 && (column_.fault.row == 0 || text_row < column_.fault.row)) {
      column_.fault = column_.first_text;
      if (is_band(column_.levels[0]))
        column_.fault.complaint +=
            ". If these are levels, bind factor(COLUMN) with " + option_name("columns");
    }
  }

 private:
  bool is_level(std::string_view text) const { return codes_.contains(text) || is_band(text); }

  std::size_t index_;
  bool as_levels_;
  Column& column_;
  std::map<std::string, double, std::less<>> codes_;
  bool has_numbers_ = false;
};

// Returns the first text of the row if it is a word that starts a spreadsheet's row of totals.
std::optional<std::string> total_label(const CsvReader& csv) {
  constexpr std::array<std::string_view, 6> labels = {"total", "totals",  "grand total",
                                                      "sum",   "average", "mean"};
  std::size_t column = 0;
  while (column + 1 < csv.names().size() && csv[column].text.empty()) ++column;
  std::string label = lower_case(csv[column].text);
  if (label.ends_with(':')) label.pop_back();
  return std::ranges::count(labels, label) > 0 ? std::optional<std::string>(csv[column].text) : std::nullopt;
}

void read_rows(CsvReader& csv, const TextFile& text, std::vector<ColumnBuilder>& builders) {
  std::size_t last_line = 0;
  std::size_t rows_like_totals = 0;
  std::optional<std::string> label;
  while (csv.next_row()) {
    for (ColumnBuilder& builder : builders) builder.add(csv);
    last_line = csv.line();
    label = total_label(csv);
    rows_like_totals += label.has_value();
  }
  if (last_line == 0) throw UserError(fmt::format("{} has a header but no rows", text.name()));
  if (label && rows_like_totals == 1) {
    text.fail(fmt::format("the last row starts with {}, like a row of totals. Remove it, or move it up if it "
                          "is an observation",
                          excerpt(*label)),
              last_line);
  }
  csv.require_certain_decimal_mark();
  for (ColumnBuilder& builder : builders) builder.finish();
}

void report_skipped_rows(const CsvReader& csv, const TextFile& text, const Notify& notify) {
  const std::vector<std::size_t>& empty = csv.empty_lines();
  if (!empty.empty() && csv.names().size() == 1) {
    text.fail(fmt::format("a value of {} is missing. Remove the row, or fill it in", excerpt(csv.names()[0])),
              empty[0]);
  }
  for (const CsvRecord& comment : csv.comments()) {
    if (!csv.could_be_row(comment)) continue;
    text.fail(
        "this line starts like a comment, but has the fields of a row. Remove it, or put its first "
        "field in double quotes if it is an observation",
        comment.line);
  }
  const auto report = [&](std::size_t count, std::string_view what, const std::string& first) {
    notify(fmt::format("{}: passed over {} {}, the first being {}", text.name(), counted(count, "row"), what,
                       first));
  };
  if (!csv.rows_above_header().empty()) {
    report(csv.rows_above_header().size(), "above the header", excerpt(csv.rows_above_header()[0]));
  }
  if (!csv.comments().empty()) report(csv.comments().size(), "of comment", excerpt(csv.comments()[0].text));
  if (!empty.empty()) report(empty.size(), "with no values", fmt::format("line {}", empty[0]));
}

// A table marks a missing value with NaN, so its text counts as quoted and "NA" is a level.
void read_column(const Table::Column& given, bool as_levels, Column& column) {
  as_levels = as_levels || given.is_categorical;
  column.keeps_order = given.is_categorical;
  column.values.reserve(given.values.size());
  ColumnBuilder builder(0, as_levels, column);
  std::vector<double> numbers;
  for (const std::string& text : given.texts) {
    if (given.is_categorical) builder.position_of(trimmed(text));
    const std::optional<double> number = parse_number(trimmed(text));
    numbers.push_back(as_levels ? NAN : number.value_or(parse_logical(trimmed(text)).value_or(NAN)));
  }
  for (const double value : given.values) {
    if (std::isnan(value)) {
      builder.add({"NA"}, NAN, 0);
    } else if (!given.texts.empty()) {
      const auto position = static_cast<std::size_t>(value);
      builder.add({trimmed(given.texts.at(position)), true}, numbers[position], 0);
    } else if (as_levels) {
      builder.add({fmt::format("{}", value)}, NAN, 0);
    } else {
      builder.add({}, value, 0);
    }
  }
  builder.finish();
}

using Names = std::set<std::string, std::less<>>;

[[noreturn]] void refuse_unused(const std::string& file, const Names& wanted, const std::string& contents) {
  throw UserError(
      fmt::format("{} has no column with one of the names {}. {}. {} binds a column to a variable", file,
                  listed({wanted.begin(), wanted.end()}), contents, option_with("columns", "NAME=COLUMN")));
}

// The file's spelling of the column that a request names, or else the name in the request.
std::string spelling_in(const std::vector<std::string>& names, const std::string& wanted,
                        const ColumnRequests& requests) {
  if (std::ranges::count(names, wanted) > 0 || !requests.any_case.contains(wanted)) return wanted;
  const std::string plain = folded(wanted);
  const auto fits = [&](const std::string& name) { return folded(name) == plain; };
  return std::ranges::count_if(names, fits) == 1 ? *std::ranges::find_if(names, fits) : wanted;
}

}  // namespace

CsvColumns read_table_columns(const Table& table, const ColumnRequests& requests) {
  CsvColumns columns;
  for (const Table::Column& column : table.columns) columns.names.push_back(column.name);
  Names names;
  for (const ColumnRequest& request : requests.columns) {
    names.insert(request.name);
    const std::string name = spelling_in(columns.names, request.name, requests);
    const auto given = std::ranges::find(table.columns, name, &Table::Column::name);
    if (given == table.columns.end()) continue;
    if (std::ranges::count(columns.names, request.name) > 1) {
      throw UserError(fmt::format("{}: two columns are named {}", table.name, excerpt(request.name)));
    }
    if (given->values.empty()) throw UserError(fmt::format("{} has no rows", table.name));
    read_column(*given, request.as_levels, columns.found[request] = {table.name, name});
  }
  if (columns.found.empty() && !table.may_be_unused) {
    refuse_unused(table.name, names, "It has " + (columns.names.empty() ? "none" : listed(columns.names)));
  }
  return columns;
}

CsvColumns read_csv_columns(const std::filesystem::path& path, const ColumnRequests& requests,
                            const Notify& notify) {
  Names names;
  for (const ColumnRequest& request : requests.columns) names.insert(request.name);
  std::set<std::string> folded_names;
  for (const std::string& name : requests.any_case) folded_names.insert(folded(name));
  TextFile text(path);
  CsvReader csv(text, [&](std::string_view name) {
    return names.contains(name) || folded_names.contains(folded(std::string(name)));
  });
  CsvColumns columns{csv.names(), {}};
  std::vector<ColumnBuilder> builders;
  for (const ColumnRequest& request : requests.columns) {
    const std::string name = spelling_in(columns.names, request.name, requests);
    if (const std::optional<std::size_t> index = csv.find_column(name))
      builders.emplace_back(*index, request.as_levels, columns.found[request] = {text.name(), name});
  }
  if (builders.empty()) {
    const auto& rows = csv.rows_above_header();
    const std::string contents = !columns.names.empty() ? "It has " + listed(columns.names)
                                 : !rows.empty()        ? "It starts with " + excerpt(rows[0], 300)
                                                        : "It is empty";
    refuse_unused(text.name(), names, contents);
  }
  read_rows(csv, text, builders);
  report_skipped_rows(csv, text, notify);
  return columns;
}

std::vector<std::string> ordered_levels(std::vector<std::string> levels, bool keeps_order) {
  if (keeps_order) {
    std::set<std::string> seen;
    std::erase_if(levels, [&](const std::string& level) { return !seen.insert(level).second; });
    return levels;
  }
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  const auto value = [](const std::string& level) { return parse_number(level).value_or(NAN); };
  if (std::ranges::none_of(levels, [&](const std::string& level) { return std::isnan(value(level)); })) {
    std::ranges::stable_sort(levels, {}, value);
  } else if (std::ranges::any_of(levels, is_band)) {
    sort_bands(levels);
  }
  return levels;
}

}  // namespace warpfrog
