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
    std::vector<double> values;      // numbers, or positions in `texts`; NaN where one is missing
    std::vector<std::string> texts;  // empty for numbers
    bool is_categorical = false;     // then `texts` are its levels, in their order, even if they are numbers
  };

  std::string name;  // stands for it as a path does for a file
  std::vector<Column> columns;
  bool may_be_unused = false;  // otherwise the program must need one of its columns
};

struct LabelledData {
  Data values;
  LabelsByName labels;  // for the program's variables, where a size counts levels or columns
  LevelsByName levels = {};
};

// New data takes its levels from this, and the variables that it lacks, unless they are outcomes.
struct FittedData {
  const LabelledData& data;
  std::vector<std::string> outcomes;
};

struct DataSources {
  std::vector<std::filesystem::path> files;  // the extension gives the format
  std::vector<std::string> values;           // NAME=JSON
  std::vector<std::string> columns;          // NAME=COLUMN,COLUMN...
  // For callers that have the data in memory. Arrays win over files and tables, as `values` do, and give the
  // sizes that nothing else does.
  Data arrays = {};
  std::vector<Table> tables = {};
  const FittedData* fitted = nullptr;  // where these are new data

  bool empty() const {
    return files.empty() && values.empty() && columns.empty() && arrays.empty() && tables.empty();
  }
};

// Hears of whatever was inferred, coded or left out on the way.
using Notify = std::function<void(const std::string&)>;

// A name that is given twice is refused. The model checks the values against their declarations.
LabelledData load_data(const DataSources& sources, const Program& program, const Notify& notify);

// From one JSON or R dump file.
Data read_values(const std::filesystem::path& path, const Program& program, bool allows_list = false);

// The same without a program, so a lone number in an R dump is a scalar.
Data read_values(const std::filesystem::path& path, bool allows_list = false);

// A number or a JSON array, as in `option NAME=VALUE`.
DataVariable parse_value(const std::string& option, const std::string& name, const std::string& spelling);

// For the readers: a file may not repeat a name, and the command line wins over a file.
void add_variable(Data& data, const std::string& name, DataVariable variable);
void override_variable(Data& data, const std::string& name, DataVariable variable, const Notify& notify);

}  // namespace warpfrog
