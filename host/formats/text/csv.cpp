#include "host/formats/text/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfrog {
namespace {

bool is_empty(const CsvField& field) { return field.text.empty(); }

// Whether the mark at `mark` could separate thousands, as in "1,200" but not in "0,125" or "1,25".
bool could_group_thousands(std::string_view number, std::size_t mark) {
  const std::size_t first = number.find_first_not_of("+-");
  return mark > first && mark <= first + 3 && number[first] != '0' && number.size() == mark + 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

CsvReader::CsvReader(TextFile& text, const std::function<bool(std::string_view)>& is_expected) : text_(text) {
  if (std::optional<CsvHeader> header = find_header(text, is_expected, ahead_)) {
    delimiter_ = header->delimiter;
    names_ = std::move(header->names);
    header_line_ = header->line;
    is_header_quoted_ = header->is_quoted;
  }
  for (; !ahead_.empty() && (names_.empty() || ahead_.front().line <= header_line_); ahead_.pop_front()) {
    const CsvRecord& record = ahead_.front();
    if (record.line == header_line_ || record.text.empty()) continue;
    record.is_comment() ? comments_.push_back(record) : rows_above_header_.push_back(record.text);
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

bool CsvReader::next_record() {
  for (;;) {
    if (!ahead_.empty()) {
      record_ = std::move(ahead_.front());
      ahead_.pop_front();
    } else if (!read_record(text_, delimiter_, record_)) {
      return false;
    }
    if (!record_.is_comment()) return true;
    comments_.push_back(record_);
  }
}

bool CsvReader::could_be_row(CsvRecord comment) const {
  std::vector<CsvField> fields;
  split_record(comment.text, delimiter_, fields);
  const auto is_number = [](const CsvField& field) { return parse_number(field.text).has_value(); };
  return comment.line > header_line_ && delimiter_ != ' ' && fields.size() == names_.size() &&
         std::ranges::any_of(fields, is_number);
}

// R's write.table() starts each row with its name, and gives that column no header. A row may also be one
// field too long by mistake, so the name must be quoted like the header, or be a number that counts upwards.
// Between commas it must be quoted, since the extra field could come from a decimal comma.
void CsvReader::drop_row_name() {
  if (has_row_names_ == false) return;
  const double number = parse_number(fields_[0].text).value_or(NAN);
  const bool counts = delimiter_ != ',' && number == std::floor(number) && number > last_row_number_;
  const bool has_name = fields_.size() == names_.size() + 1 && !is_empty(fields_.back()) &&
                        ((is_header_quoted_ && fields_[0].is_quoted) || counts);
  if (has_row_names_ && !has_name) {
    text_.fail(fmt::format("the rows above start with a row name and have {}, but this one does not",
                           counted(names_.size() + 1, "field")),
               line());
  }
  has_row_names_ = has_name;
  last_row_number_ = number;
  if (has_name) fields_.erase(fields_.begin());
}

bool CsvReader::next_row() {
  std::vector<std::size_t> empty_lines;
  while (next_record()) {
    split_record(record_.text, delimiter_, fields_);
    // pandas writes a missing value in a lone column as "", to tell it from a blank line.
    if (std::ranges::all_of(fields_, is_empty) && !(fields_.size() == 1 && fields_[0].is_quoted)) {
      empty_lines.push_back(line());
      continue;
    }
    drop_row_name();
    // Spreadsheets pad rows, and the header too, with empty fields.
    while (fields_.size() > names_.size() && is_empty(fields_.back())) fields_.pop_back();
    while (fields_.size() < names_.size() && names_[fields_.size()].empty()) fields_.emplace_back();
    if (fields_.size() != names_.size()) {
      text_.fail(fmt::format("this row has {}, but the header on line {} has {}. {}",
                             counted(fields_.size(), "field"), header_line_, names_.size(),
                             fields_.size() < names_.size() ? "Is the file cut short, or is the row a note?"
                                                            : "Is there a delimiter inside a value?"),
                 line());
    }
    empty_lines_.insert(empty_lines_.end(), empty_lines.begin(), empty_lines.end());
    return true;
  }
  return false;
}

std::optional<double> CsvReader::number(std::size_t column) {
  // Word processors and web pages write a minus sign in place of a hyphen.
  constexpr std::string_view minus_sign = "\u2212";
  const std::string_view text = fields_[column].text;
  return text.starts_with(minus_sign) ? value_of('-' + std::string(text.substr(minus_sign.size())), column)
                                      : value_of(text, column);
}

std::optional<double> CsvReader::value_of(std::string_view text, std::size_t column) {
  const std::size_t mark = delimiter_ != ',' ? text.find_first_of(",.") : std::string_view::npos;
  if (mark == std::string_view::npos) {
    const std::optional<double> value = parse_number(text);
    return value ? value : parse_logical(text);
  }
  std::string with_point(text);
  with_point[mark] = '.';
  const std::optional<double> value = parse_number(with_point);
  if (!value) return value;
  if (decimal_mark_ == '\0') {
    decimal_mark_ = text[mark];
    first_with_mark_ = {std::string(text), line()};
  }
  is_mark_certain_ = is_mark_certain_ || !could_group_thousands(text, mark);
  if (decimal_mark_ != text[mark]) {
    text_.fail(
        fmt::format("column {} has {}, but earlier numbers have '{}' as their decimal mark. Save numbers "
                    "with one decimal mark and no thousands separators",
                    excerpt(names_[column]), excerpt(text), decimal_mark_),
        line());
  }
  return value;
}

void CsvReader::require_certain_decimal_mark() const {
  // The usual decimal mark is a point, but a comma in the countries that divide fields by semicolons.
  if (decimal_mark_ == '\0' || is_mark_certain_ || decimal_mark_ == (delimiter_ == ';' ? ',' : '.')) return;
  text_.fail(fmt::format("the '{}' in {} could be a decimal mark or separate thousands, and no other number "
                         "shows which. Save the file with commas between fields, and without separators "
                         "of thousands",
                         decimal_mark_, excerpt(first_with_mark_.text)),
             first_with_mark_.line);
}

}  // namespace warpfrog
