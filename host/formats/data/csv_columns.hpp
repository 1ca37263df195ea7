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

struct Column {
  struct Fault {
    std::size_t row = 0;   // from 1; 0 where all is well
    std::size_t line = 0;  // 0 in a table
    std::string complaint;
  };

  std::string file;
  std::vector<std::string> levels;  // empty for numbers
  std::vector<double> values;       // numbers, or positions in `levels`
  Fault fault;                      // the first value that is missing, or unlike the others
  Fault first_text;                 // the fault for a variable that must have numbers
  bool keeps_order = false;         // of `levels`, which are otherwise sorted
};

struct CsvColumns {
  std::vector<std::string> names;  // of all the file's columns
  std::map<ColumnRequest, Column> found;
};

// Refuses a file that has none of the columns. Other columns may hold anything.
CsvColumns read_csv_columns(const std::filesystem::path& path, const std::set<ColumnRequest>& requests,
                            const Notify& notify);

CsvColumns read_table_columns(const Table& table, const std::set<ColumnRequest>& requests);

// Each once. Unless they keep their order: by value if all are numbers, and otherwise by their characters'
// code points.
std::vector<std::string> ordered_levels(std::vector<std::string> levels, bool keeps_order);

}  // namespace warpfrog
