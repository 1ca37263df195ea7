// Gathers a program's data from JSON, R dump and CSV files, and from the command line.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/files/element_names.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

struct DataSources {
  std::vector<std::filesystem::path> files;  // the extension gives the format
  std::vector<std::string> values;           // NAME=JSON
  std::vector<std::string> columns;          // NAME=COLUMN,COLUMN...
};

struct LabelledData {
  Data values;
  LabelsByName labels;  // for the program's variables, where a size counts levels or columns
  LevelsByName levels = {};
};

// Hears of whatever was inferred, coded or left out on the way.
using Notify = std::function<void(const std::string&)>;

// A name that is given twice is refused. The model checks the values against their declarations.
LabelledData load_data(const DataSources& sources, const Program& program, const Notify& notify);

// From one JSON or R dump file.
Data read_values(const std::filesystem::path& path, const Program& program, bool allows_list = false);

// For the readers: a file may not repeat a name, and the command line wins over a file.
void add_variable(Data& data, const std::string& name, DataVariable variable);
void override_variable(Data& data, const std::string& name, DataVariable variable, const Notify& notify);

}  // namespace warpfrog
