// Tables of text: CSV as in RFC 4180, and the variations that spreadsheets, pandas, NumPy and R write.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/text/csv_records.hpp"

namespace warpfrog {

class CsvReader {
 public:
  // Among the first rows, the header is the one with the most names for which `is_expected` holds, when it is
  // split at commas, semicolons, tabs, bars or spaces. That also finds the delimiter and passes over titles.
  // `names()` is empty if no row has such a name.
  CsvReader(TextFile& text, const std::function<bool(std::string_view)>& is_expected);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& rows_above_header() const { return rows_above_header_; }

  // Fails if two columns have the name.
  std::optional<std::size_t> find_column(std::string_view name) const;

  // Moves to the next row that has values, and checks its length.
  bool next_row();
  const CsvField& operator[](std::size_t column) const { return fields_[column]; }
  std::size_t line() const { return record_.line; }

  // The comments that have been passed so far.
  const std::vector<CsvRecord>& comments() const { return comments_; }
  // Whether a comment below the header has as many fields as a row, so that it could be one.
  bool could_be_row(CsvRecord comment) const;
  // The lines of the empty rows that lie between rows of values.
  const std::vector<std::size_t>& empty_lines() const { return empty_lines_; }

  // Unless commas divide the fields, the decimal mark may be a comma. A file must keep to one mark, since
  // the other would then group thousands. Logical values count as numbers.
  std::optional<double> number(std::size_t column);
  // After the last row. Fails if every decimal mark could as well separate thousands, as in "1,200".
  void require_certain_decimal_mark() const;

 private:
  bool next_record();
  void drop_row_name();
  std::optional<double> value_of(std::string_view text, std::size_t column);

  TextFile& text_;
  std::deque<CsvRecord> ahead_;  // read in search of the header, and not yet used
  char delimiter_ = ',';
  char decimal_mark_ = '\0';
  bool is_mark_certain_ = false;
  CsvRecord first_with_mark_;  // the first number that has a decimal mark
  std::size_t header_line_ = 0;
  bool is_header_quoted_ = false;
  std::optional<bool> has_row_names_;  // decided by the first row
  double last_row_number_ = -1;
  CsvRecord record_;
  std::vector<CsvField> fields_;
  std::vector<std::string> names_;
  std::vector<std::string> rows_above_header_;
  std::vector<CsvRecord> comments_;
  std::vector<std::size_t> empty_lines_;
};

}  // namespace warpfrog
