#include "host/formats/text/csv_records.hpp"

#include <algorithm>
#include <compare>

namespace warpfrog {
namespace {

// Where two split a header equally well, the earlier one is taken.
constexpr std::string_view delimiters = ",;\t| ";
constexpr std::size_t most_rows_above_header = 100;
constexpr char end_of_file_mark = '\x1A';  // some Windows tools still write it

bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\0'; }

// Removes the quotes of the field that opens at `open`, and moves `open` past the closing one. A quote within
// the field is doubled, or in the files of R's write.table() it follows a backslash.
std::string_view unquote(std::string& record, std::size_t& open, bool has_backslashes) {
  const std::size_t start = open;
  std::size_t end = start;
  for (++open; open < record.size(); ++open) {
    if (has_backslashes && record[open] == '\\' && record[open + 1] == '"') {
      ++open;
    } else if (record[open] == '"' && record[++open] != '"') {
      break;
    }
    record[end++] = record[open];
  }
  return std::string_view(record).substr(start, end - start);
}

// A copy of a record, split at one delimiter.
class Row {
 public:
  Row(std::string text, char delimiter) : text_(std::move(text)) { split_record(text_, delimiter, fields_); }
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  const std::vector<CsvField>& fields() const { return fields_; }

  template <class Test>
  std::ptrdiff_t count(Test test) const {
    return std::ranges::count_if(fields_, test, &CsvField::text);
  }

  std::ptrdiff_t numbers() const {
    return count([](std::string_view text) { return parse_number(text).has_value(); });
  }

 private:
  std::string text_;
  std::vector<CsvField> fields_;
};

// How much a row looks like the header. The members are compared in their order.
struct Likeness {
  std::ptrdiff_t expected_names = 0;
  bool fits_next_row = false;
  bool has_no_number = false;
  bool has_quoted_row_name = false;
  bool has_firm_delimiter = false;   // titles have spaces too
  std::ptrdiff_t filled_fields = 0;  // spreadsheets pad titles with empty ones

  auto operator<=>(const Likeness&) const = default;
};

class HeaderSearch {
 public:
  explicit HeaderSearch(const std::function<bool(std::string_view)>& is_expected)
      : is_expected_(is_expected) {}

  // `next` is the following row that is neither blank nor a comment, or empty at the end of the file.
  void consider(const CsvRecord& record, const std::string& next) {
    for (const char delimiter : delimiters) {
      const Row row(record.text.substr(record.is_comment()), delimiter);
      const std::ptrdiff_t expected = row.count(is_expected_);
      if (expected == 0) continue;
      const Row below(next, delimiter);
      const std::size_t width = row.fields().size();
      const bool is_quoted = std::ranges::all_of(row.fields(), &CsvField::is_quoted);
      const bool is_longer = below.fields().size() == width + 1;  // by a row name, perhaps
      const bool has_quoted_row_name = is_longer && is_quoted && below.fields()[0].is_quoted;
      // A lone name shows no delimiter.
      if (width == 1 && delimiter != ',' && !has_quoted_row_name) continue;
      const bool fits = !next.empty() && (below.fields().size() == width || is_longer);
      // Prose splits at spaces too, so there it takes a row of values below to make a header.
      const bool is_loose = (delimiter == ' ' && !has_quoted_row_name) || record.is_comment();
      if (is_loose && (!fits || (below.numbers() == 0 && best_.fits_next_row))) continue;
      const Likeness likeness{
          expected,           fits,
          row.numbers() == 0, has_quoted_row_name,
          !is_loose,          row.count([](std::string_view text) { return !text.empty(); })};
      if (likeness <= best_) continue;
      best_ = likeness;
      is_above_numbers_ = fits && likeness.has_no_number && below.numbers() > 0;
      header_ = {record.line, delimiter, {}, is_quoted};
      for (const CsvField& field : row.fields()) header_->names.emplace_back(field.text);
    }
  }

  bool is_over() const { return is_above_numbers_; }
  const std::optional<CsvHeader>& header() const { return header_; }

 private:
  const std::function<bool(std::string_view)>& is_expected_;
  Likeness best_;
  bool is_above_numbers_ = false;
  std::optional<CsvHeader> header_;
};

}  // namespace

bool read_record(TextFile& text, char delimiter, CsvRecord& record) {
  if (text.peek() == '\0' || text.peek() == end_of_file_mark) return false;
  record.line = text.line();
  record.text.clear();
  const bool may_be_comment = text.peek() == '#';
  bool in_quotes = false;
  bool may_open_quotes = !may_be_comment;
  while (in_quotes || !ends_line(text.peek())) {
    const char c = text.take();
    if (c == '\0') text.fail("a quote opens in this row and never closes", record.line);
    record.text += c;
    if (delimiter == ' ' && c == '\\' && text.peek() == '"') {
      record.text += text.take();
    } else if (c == '"' && (in_quotes || may_open_quotes)) {
      in_quotes = !in_quotes;
      may_open_quotes = true;  // a doubled quote closes and opens again
    } else if (c != ' ' || delimiter == ' ') {
      may_open_quotes =
          !may_be_comment && (delimiter ? c == delimiter : delimiters.find(c) != delimiters.npos);
    }
  }
  if (text.take() == '\r' && text.peek() == '\n') text.take();
  return true;
}

void split_record(std::string& record, char delimiter, std::vector<CsvField>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= record.size();) {
    while (record[start] == ' ') ++start;
    if (delimiter == ' ' && start == record.size() && !fields.empty()) return;
    const bool is_quoted = record[start] == '"';
    std::size_t rest = start;
    const std::size_t unquoted = is_quoted ? unquote(record, rest, delimiter == ' ').size() : 0;
    const std::size_t end = std::min(record.find(delimiter, rest), record.size());
    // Whatever follows a closing quote belongs to the field, as in a spreadsheet.
    if (is_quoted) std::char_traits<char>::move(&record[start + unquoted], &record[rest], end - rest);
    fields.push_back({trimmed(std::string_view(record).substr(start, unquoted + end - rest)), is_quoted});
    start = end + 1;
  }
}

std::optional<CsvHeader> find_header(TextFile& text, const std::function<bool(std::string_view)>& is_expected,
                                     std::deque<CsvRecord>& records) {
  HeaderSearch search(is_expected);
  const CsvRecord* last_row = nullptr;
  const CsvRecord* last_comment = nullptr;
  for (std::size_t rows = 0; rows <= most_rows_above_header && !search.is_over();) {
    CsvRecord record;
    const bool is_at_end = !read_record(text, '\0', record);
    if (!is_at_end) records.push_back(record);
    const CsvRecord& next = is_at_end ? record : records.back();
    if (next.is_comment()) last_comment = &next;
    if (!is_at_end && (next.is_comment() || trimmed(next.text).empty())) continue;
    if (last_row) search.consider(*last_row, next.text);
    // NumPy's savetxt() writes the header as a comment, straight above the first row.
    if (!last_row && last_comment && std::ranges::any_of(delimiters, [&](char delimiter) {
          const Row first(next.text, delimiter);
          return first.numbers() == std::ssize(first.fields());
        }))
      search.consider(*last_comment, next.text);
    if (is_at_end) break;
    last_row = &next;
    ++rows;
  }
  return search.header();
}

}  // namespace warpfrog
