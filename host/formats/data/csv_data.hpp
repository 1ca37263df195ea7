// Binds the columns of CSV files and tables to a program's data variables.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

struct CsvSources {
  std::vector<std::filesystem::path> files;
  std::span<const Table> tables;
  std::map<std::string, std::string> recipes;  // the terms that --columns gives, by variable
  std::vector<std::string> already_set;        // variables that no column may replace
  std::vector<std::string> arrays;             // the variables among those that may give sizes
  const FittedData* fitted = nullptr;
  std::string_view program_text;
};

// Adds the variables, the sizes that follow from them, and labels for everything that has those sizes.
void bind_csv(const CsvSources& sources, const std::vector<Declaration>& declarations, LabelledData& data,
              const Notify& notify);

}  // namespace warpfrog
