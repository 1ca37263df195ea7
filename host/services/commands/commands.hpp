// A command is a function that gives a request its help, options and work, plus an entry in request.cpp. Each
// file in this folder defines one or two, with their JSON and tables. This header has what they share.
#pragma once

#include <fmt/core.h>

#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/services/request.hpp"
#include "host/services/tables.hpp"
#include "host/support/error.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog {

void define_sample(Request& request);
void define_resume(Request& request);
void define_density(Request& request);
void define_grid(Request& request);
void define_bench(Request& request);
void define_summary(Request& request);
void define_diagnose(Request& request);
void define_loo(Request& request);
void define_compare(Request& request);
void define_report(Request& request);
void define_export(Request& request);
void define_prior(Request& request);
void define_predict(Request& request);
void define_check(Request& request);
void define_doctor(Request& request);

// Takes text into `field`, which may be a list, and arrays in memory into `arrays`.
template <class Field>
Option::Input text_or_arrays(const std::string& id, Field& field, Data& arrays) {
  constexpr bool is_list = requires { field.emplace_back(); };
  const auto take = [id, &field, &arrays](Argument& argument) {
    if (Data* const given = std::get_if<Data>(&argument.value)) {
      for (auto& [name, variable] : *given) add_variable(arrays, name, std::move(variable));
    } else if constexpr (is_list) {
      field.emplace_back(argument.text(id));
    } else {
      field = argument.text(id);
    }
  };
  return {take, is_list};
}

std::vector<Option> data_options(DataSources& data);
// Makes the options for the program, under this id, and for the folders that #include searches.
std::vector<Option> program_options(const std::string& id, ModelFiles& model, const std::string& help);
// The program as the positional argument, with its data.
std::vector<Option> model_options(ModelFiles& model, const std::string& help = "The Stan program");

Option fits_option(std::vector<std::filesystem::path>& fits,
                   const std::string& help = "A fit, an ArviZ file, CmdStan CSV files, or a CSV of draws");
// Lets a front end name each fit. A fit with an empty label is named after its file.
Option labels_option(std::vector<std::string>& labels);
Option observed_option(std::vector<std::string>& observed);
Option log_lik_option(std::string& name);
Option ignore_names_option(bool& ignore_names);
Option hdi_option(double& mass);
Option all_option(View& view, const std::string& help = "Print every row of a long table");
Option discard_option(DrawSelection& selection);
Option thin_option(DrawSelection& selection);

// These write the JSON members "summary" and "lines", and a path, which is null if no file was written.
void write_summary(JsonWriter& json, const Fit& fit, const std::vector<std::string>& only = {});
void write_lines(JsonWriter& json, const std::vector<SourceLine>& lines);
void write_path(JsonWriter& json, std::string_view key, const std::filesystem::path& path);

}  // namespace warpfrog
