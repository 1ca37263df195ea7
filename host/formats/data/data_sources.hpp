// Gathers a program's data from JSON, R dump and CSV files, and from the command line.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/formats/text/element_names.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// A data frame in memory, which is read by the rules of a CSV file.
struct Table {
  struct Column {
    std::string name;
    std::vector<double> values;      // numbers, or positions in `texts`; NaN marks a missing value
    std::vector<std::string> texts;  // empty for numbers
    bool is_categorical = false;     // if so, `texts` are its levels in order, even if they are numbers
  };

  std::string name;  // names the table in messages, as a path names a file
  std::vector<Column> columns;
  bool may_be_unused = false;  // if not, a table that gives no variable is refused
};

struct LabelledData {
  Data values;
  LabelsByName labels;  // for each variable that has a size that counts levels or named columns
  LevelsByName levels = {};
};

// The data of a fit. New rows take their levels from it, and any variable that they lack except an outcome.
struct FittedData {
  const LabelledData& data;
  std::vector<std::string> outcomes;
};

struct DataSources {
  std::vector<std::filesystem::path> files;  // the extension gives the format
  std::vector<std::string> values;           // NAME=JSON
  std::vector<std::string> columns;          // NAME=COLUMN,COLUMN...
  // These two are for callers that have the data in memory. Like `values`, arrays override files and tables,
  // and give any size that is not stated.
  Data arrays = {};
  std::vector<Table> tables = {};
  const FittedData* fitted = nullptr;  // set if these are new rows for a fit

  bool empty() const {
    return files.empty() && values.empty() && columns.empty() && arrays.empty() && tables.empty();
  }
};

// Receives a note for the user about each thing that was inferred, coded or left out.
using Notify = std::function<void(const std::string&)>;

// A name that is given twice is refused. The model checks the values against their declarations.
LabelledData load_data(const DataSources& sources, const Program& program, const Notify& notify);

// Reads one JSON or R dump file. With `allows_list`, JSON may be a list with one object for each chain.
Data read_values(const std::filesystem::path& path, const Program& program, bool allows_list = false);

// The same without a program, so a single number keeps the dimensions that the file gives it.
Data read_values(const std::filesystem::path& path, bool allows_list = false);

// Parses the number or JSON array in `option NAME=VALUE`.
DataVariable parse_value(const std::string& option, const std::string& name, const std::string& spelling);

// The first refuses a name that `data` already has. The second replaces its value, with a note.
void add_variable(Data& data, const std::string& name, DataVariable variable);
void override_variable(Data& data, const std::string& name, DataVariable variable, const Notify& notify);

}  // namespace warpfrog
