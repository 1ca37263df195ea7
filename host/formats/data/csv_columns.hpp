// The columns of a CSV file that a program needs, as numbers or as levels.
#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

struct ColumnRequest {
  std::string name;
  bool as_levels = false;  // even if it holds numbers

  auto operator<=>(const ColumnRequest&) const = default;
};

// The columns that a program could use.
struct ColumnRequests {
  std::set<ColumnRequest> columns;
  // The names that a column in another letter case may stand for, if the file has none of the exact name.
  std::set<std::string> any_case;
};

struct Column {
  struct Fault {
    std::size_t row = 0;   // counts from 1, and is 0 if there is no fault
    std::size_t line = 0;  // is 0 for a table in memory
    std::string complaint;
  };

  std::string file;
  std::string name;                 // as the file spells it
  std::vector<std::string> levels;  // empty for numbers
  std::vector<double> values;       // numbers, or positions in `levels`
  Fault fault;                      // the first value that is missing, or unlike the others
  Fault first_text;                 // reported if the variable needs numbers
  bool keeps_order = false;         // whether the user gave the order of `levels`
};

struct CsvColumns {
  std::vector<std::string> names;  // of every column in the file
  std::map<ColumnRequest, Column> found;
};

// Refuses a file that has none of the columns. Other columns may hold anything.
CsvColumns read_csv_columns(const std::filesystem::path& path, const ColumnRequests& requests,
                            const Notify& notify);

CsvColumns read_table_columns(const Table& table, const ColumnRequests& requests);

// Removes repeated levels. Unless they keep their order, it sorts them: by value if they are numbers or bands
// of numbers, and otherwise by their characters' code points.
std::vector<std::string> ordered_levels(std::vector<std::string> levels, bool keeps_order);

}  // namespace warpfrog
