#include "host/formats/text/csv.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfrog {
namespace {

constexpr std::string_view delimiters = ",;\t|";
constexpr std::size_t most_rows_above_header = 100;
constexpr char end_of_file_mark = '\x1A';  // some Windows tools still write it

bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\0'; }

// Removes the quotes of the field that opens at `open`, and moves `open` past the closing one.
std::string_view unquote(std::string& record, std::size_t& open) {
  const std::size_t start = open;
  std::size_t end = start;
  for (++open; open < record.size(); ++open) {
    if (record[open] == '"' && record[++open] != '"') break;
    record[end++] = record[open];
  }
  return std::string_view(record).substr(start, end - start);
}

bool is_empty(const CsvField& field) { return field.text.empty(); }

}  // namespace

void split_record(std::string& record, char delimiter, std::vector<CsvField>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= record.size();) {
    while (record[start] == ' ') ++start;
    const bool is_quoted = record[start] == '"';
    std::size_t rest = start;
    const std::size_t unquoted = is_quoted ? unquote(record, rest).size() : 0;
    const std::size_t end = std::min(record.find(delimiter, rest), record.size());
    // Whatever follows a closing quote belongs to the field, as in a spreadsheet.
    if (is_quoted) std::char_traits<char>::move(&record[start + unquoted], &record[rest], end - rest);
    fields.push_back({trimmed(std::string_view(record).substr(start, unquoted + end - rest)), is_quoted});
    start = end + 1;
  }
}

CsvReader::CsvReader(TextFile& text, const std::function<bool(std::string_view)>& is_expected) : text_(text) {
  while (rows_above_header_.size() < most_rows_above_header && read_record()) {
    std::ptrdiff_t most_matches = 0;
    for (const char delimiter : delimiters) {
      std::string record = record_;
      split_record(record, delimiter, fields_);
      const auto matches =
          std::ranges::count_if(fields_, [&](const CsvField& f) { return is_expected(f.text); });
      if (matches <= most_matches) continue;
      most_matches = matches;
      delimiter_ = delimiter;
      names_.clear();
      for (const CsvField& field : fields_) names_.emplace_back(field.text);
    }
    header_line_ = line_;
    if (most_matches > 0) return;
    if (!record_.empty()) rows_above_header_.push_back(record_);
  }
}

std::optional<std::size_t> CsvReader::find_column(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) return std::nullopt;
  if (std::ranges::count(names_, name) > 1) {
    text_.fail(fmt::format("two columns are named {}", excerpt(name)), header_line_);
  }
  return found - names_.begin();
}

bool CsvReader::read_record() {
  for (;;) {
    if (text_.peek() == '\0' || text_.peek() == end_of_file_mark) return false;
    line_ = text_.line();
    record_.clear();
    const bool may_be_comment = text_.peek() == '#';
    bool in_quotes = false;
    bool may_open_quotes = !may_be_comment;
    while (in_quotes || !ends_line(text_.peek())) {
      const char c = text_.take();
      if (c == '\0') text_.fail("a quote opens in this row and never closes", line_);
      record_ += c;
      if (c == '"' && (in_quotes || may_open_quotes)) {
        in_quotes = !in_quotes;
        may_open_quotes = true;  // a doubled quote closes and opens again
      } else if (c != ' ') {
        may_open_quotes = !may_be_comment && (c == ',' || c == ';' || c == '\t' || c == '|');
      }
    }
    if (text_.take() == '\r' && text_.peek() == '\n') text_.take();
    // "#N/A,3" is a row of values, where CmdStan's comments are "#" and "# ...".
    if (record_ != "#" && !record_.starts_with("# ")) return true;
    comments_.push_back(record_);
  }
}

bool CsvReader::next_row() {
  std::vector<std::size_t> empty_lines;
  while (read_record()) {
    split_record(record_, delimiter_, fields_);
    // pandas writes a missing value in a lone column as "", to tell it from a blank line.
    if (std::ranges::all_of(fields_, is_empty) && !(fields_.size() == 1 && fields_[0].is_quoted)) {
      empty_lines.push_back(line_);
      continue;
    }
    // Spreadsheets pad rows, and the header too, with empty fields.
    while (fields_.size() > names_.size() && is_empty(fields_.back())) fields_.pop_back();
    while (fields_.size() < names_.size() && names_[fields_.size()].empty()) fields_.emplace_back();
    if (fields_.size() != names_.size()) {
      text_.fail(fmt::format("this row has {}, but the header on line {} has {}. {}",
                             counted(fields_.size(), "field"), header_line_, names_.size(),
                             fields_.size() < names_.size() ? "Is the file cut short, or is the row a note?"
                                                            : "Is there a delimiter inside a value?"),
                 line_);
    }
    empty_lines_.insert(empty_lines_.end(), empty_lines.begin(), empty_lines.end());
    return true;
  }
  return false;
}

std::optional<double> CsvReader::number(std::size_t column) {
  const std::string_view text = fields_[column].text;
  const std::size_t mark = delimiter_ == ';' ? text.find_first_of(",.") : std::string_view::npos;
  if (mark == std::string_view::npos) {
    const std::optional<double> value = parse_number(text);
    return value ? value : parse_logical(text);
  }
  std::string with_point(text);
  with_point[mark] = '.';
  const std::optional<double> value = parse_number(with_point);
  if (!value) return value;
  if (decimal_mark_ == '\0') decimal_mark_ = text[mark];
  if (decimal_mark_ != text[mark]) {
    text_.fail(
        fmt::format("column {} has {}, but earlier numbers have '{}' as their decimal mark. Save numbers "
                    "with one decimal mark and no thousands separators",
                    excerpt(names_[column]), excerpt(text), decimal_mark_),
        line_);
  }
  return value;
}

}  // namespace warpfrog
