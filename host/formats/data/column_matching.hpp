// Decides which columns make each data variable, and reads them.
#pragma once

#include <string>
#include <vector>

#include "host/formats/data/csv_data.hpp"
#include "host/formats/data/csv_terms.hpp"

namespace warpfrog {

struct Binding {
  const Declaration* declaration;
  std::vector<Term> terms;
  bool is_explicit;  // the user chose the terms; otherwise the one term is the variable's name
};

// Fills `files`, into which the terms of the result point. A variable that has no column gets no binding.
// `given` holds the values that came from other kinds of file.
std::vector<Binding> match_columns(const CsvSources& sources, const std::vector<Declaration>& declarations,
                                   const Data& given, std::vector<CsvColumns>& files, const Notify& notify);

// Whether `expression` is just the name of an integer in the data block.
bool is_count(const std::string& expression, const std::vector<Declaration>& declarations);

// Lists the files' columns for a message.
std::string all_column_names(const std::vector<CsvColumns>& files);

// Throws UserError if there is a fault, with its place in the file and in the variable.
void require_no_fault(const Column::Fault& fault, const Term& term, const Declaration& variable,
                      std::string_view advice = "");

}  // namespace warpfrog
