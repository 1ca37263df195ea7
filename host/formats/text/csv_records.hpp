// The records of a table of text, their fields, and which record is the header.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/text/text_file.hpp"

namespace warpfrog {

// One line of the file, or several if a quoted field has line breaks.
struct CsvRecord {
  std::string text;
  std::size_t line = 0;

  // CmdStan's comments are "#" and "# ...", whereas "#N/A,3" is a row of values.
  bool is_comment() const { return text == "#" || text.starts_with("# "); }
};

struct CsvField {
  std::string_view text;  // without quotes or surrounding blanks
  bool is_quoted = false;
};

// Returns false at the end of the file. `delimiter` is '\0' while it is unknown.
bool read_record(TextFile& text, char delimiter, CsvRecord& record);

// Unquotes in place, so the fields point into `record`. Where spaces delimit, a run of them counts as one.
void split_record(std::string& record, char delimiter, std::vector<CsvField>& fields);

struct CsvHeader {
  std::size_t line = 0;
  char delimiter = ',';
  std::vector<std::string> names;
  bool is_quoted = false;  // in all its fields
};

// Reads records into `records` until it is clear which of them is the header. See CsvReader.
std::optional<CsvHeader> find_header(TextFile& text, const std::function<bool(std::string_view)>& is_expected,
                                     std::deque<CsvRecord>& records);

}  // namespace warpfrog
