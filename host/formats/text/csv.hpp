// CSV as RFC 4180 has it, and as spreadsheets, pandas and R bend it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/text/text_file.hpp"

namespace warpfrog {

struct CsvField {
  std::string_view text;  // without quotes or surrounding blanks
  bool is_quoted = false;
};

// Unquotes in place, so the fields point into `record`.
void split_record(std::string& record, char delimiter, std::vector<CsvField>& fields);

class CsvReader {
 public:
  // The header is the first row in which a comma, a semicolon, a tab or a bar sets off a name that
  // `is_expected`. This one rule finds the delimiter and passes over titles. Without such a row, `names()` is
  // empty.
  CsvReader(TextFile& text, const std::function<bool(std::string_view)>& is_expected);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& rows_above_header() const { return rows_above_header_; }

  // Fails if two columns have the name.
  std::optional<std::size_t> find_column(std::string_view name) const;

  // Moves to the next row that has values, and checks its length.
  bool next_row();
  const CsvField& operator[](std::size_t column) const { return fields_[column]; }
  std::size_t line() const { return line_; }

  // The lines so far that start with '#', and those of empty rows that lie between rows of values.
  const std::vector<std::string>& comments() const { return comments_; }
  const std::vector<std::size_t>& empty_lines() const { return empty_lines_; }

  // Where semicolons divide the fields, the decimal mark may be a comma. A file must keep to one mark, since
  // the other would then group thousands. Logical values count as numbers.
  std::optional<double> number(std::size_t column);

 private:
  bool read_record();

  TextFile& text_;
  char delimiter_ = ',';
  char decimal_mark_ = '\0';
  std::size_t line_ = 0;
  std::size_t header_line_ = 0;
  std::string record_;
  std::vector<CsvField> fields_;
  std::vector<std::string> names_;
  std::vector<std::string> rows_above_header_;
  std::vector<std::string> comments_;
  std::vector<std::size_t> empty_lines_;
};

}  // namespace warpfrog
