#include "host/formats/data/data_sources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/data/csv_data.hpp"
#include "host/formats/data/r_dump.hpp"
#include "host/formats/data/stan_json.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

bool is_r_dump(const std::filesystem::path& path) { return has_extension(path, {".r", ".rdump", ".dump"}); }

[[noreturn]] void refuse_twice(std::string_view what, std::string_view first, std::string_view second) {
  throw UserError(fmt::format("{} is given twice: by {} and by {}", what, first, second));
}

// Splits each NAME=TEXT.
std::map<std::string, std::string> assignments(const std::vector<std::string>& words, std::string_view option,
                                               const std::vector<Declaration>& declarations) {
  std::vector<std::string> names;
  for (const Declaration& declaration : declarations) {
    if (declaration.is_data) names.push_back(declaration.name);
  }
  std::map<std::string, std::string> texts;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos)
      throw UserError(fmt::format("{} needs NAME=..., not {}", option, excerpt(word)));
    const std::string name(trimmed(word.substr(0, equals)));
    if (std::ranges::count(names, name) == 0) {
      throw UserError(fmt::format("{}: the program has no data variable {}. It has {}", option, excerpt(name),
                                  names.empty() ? "none" : listed(names)));
    }
    if (!texts.emplace(name, word.substr(equals + 1)).second) refuse_twice(name, option, option);
  }
  return texts;
}

// Copies the arrays that the program declares into `data`, and returns their names.
std::vector<std::string> add_arrays(const Data& arrays, const std::vector<Declaration>& declarations,
                                    Data& data, const Notify& notify) {
  std::vector<std::string> names;
  for (const Declaration& declaration : declarations) {
    const auto given = arrays.find(declaration.name);
    if (!declaration.is_data || given == arrays.end()) continue;
    if (const auto found = data.find(declaration.name); found != data.end()) {
      notify(fmt::format("{} in {} replaces the one in {}", declaration.name, given->second.source,
                         found->second.source));
    }
    data[declaration.name] = given->second;
    names.push_back(declaration.name);
  }
  return names;
}

// Without this the variable would seem to be missing, and could then take a default or its fitted value.
void mark_object(Data& data, const std::string& name) {
  const auto member = data.lower_bound(name + '.');
  if (member == data.end() || !member->first.starts_with(name + '.')) return;
  const std::string key = member->first.substr(name.size() + 1);
  if (key.empty() || key.find_first_not_of("0123456789") != std::string::npos) return;
  data[name] = {{},
                {},
                member->second.source,
                fmt::format("it is an object with the key {}, but is not declared as a tuple. Write its "
                            "values as a list, as pandas does with to_dict(\"list\")",
                            excerpt(key))};
}

// R has no scalars, so it may write a number for an array of one element, or such an array for a number.
// This gives each single number the dimensions that are declared for it.
void conform(Data& data, const std::vector<Declaration>& declarations, bool keeps_arrays = false) {
  for (const Declaration& declaration : declarations) {
    const auto found = data.find(declaration.name);
    if (found == data.end()) continue;
    std::vector<int>& dims = found->second.dims;
    if (found->second.values.size() == 1 && (dims.empty() || (dims.size() == 1 && !keeps_arrays)))
      dims.assign(declaration.sizes.size(), 1);
  }
}

}  // namespace

DataVariable parse_value(const std::string& option, const std::string& name, const std::string& spelling) {
  const std::string source = option + " " + name;
  if (const std::optional<double> number = parse_number(trimmed(spelling))) return {{}, {*number}, source};
  if (const std::optional<double> logical = parse_logical(trimmed(spelling))) return {{}, {*logical}, source};
  if (!trimmed(spelling).starts_with('[')) {
    throw UserError(fmt::format("{}: {} is not a number or a JSON array", source, excerpt(spelling)));
  }
  TextFile text(source, spelling);
  Data data = read_json_value(text, name);
  if (!data.contains(name)) throw UserError(fmt::format("{}: the array holds objects, not numbers", source));
  return std::move(data[name]);
}

void add_variable(Data& data, const std::string& name, DataVariable variable) {
  if (const auto found = data.find(name); found != data.end()) {
    refuse_twice(printable(name), found->second.source, variable.source);
  }
  data.emplace(name, std::move(variable));
}

void override_variable(Data& data, const std::string& name, DataVariable variable, const Notify& notify) {
  if (const auto found = data.find(name); found != data.end()) {
    notify(fmt::format("the command line's {} replaces the one in {}", name, found->second.source));
  }
  data[name] = std::move(variable);
}

Data read_values(const std::filesystem::path& path, bool allows_list) {
  TextFile text(path);
  if (is_r_dump(path)) return read_r_dump(text);
  return allows_list ? read_stan_json_or_list(text) : read_stan_json(text);
}

Data read_values(const std::filesystem::path& path, const Program& program, bool allows_list) {
  Data data = read_values(path, allows_list);
  // In a list with one object for each chain, a dimension of length one may be that of the chains.
  const std::vector<Declaration> declarations = program.declarations();
  conform(data, declarations, allows_list && !is_r_dump(path));
  for (const Declaration& declaration : declarations) {
    if (!is_r_dump(path) && !data.contains(declaration.name)) mark_object(data, declaration.name);
  }
  return data;
}

LabelledData load_data(const DataSources& sources, const Program& program, const Notify& notify) {
  const std::vector<Declaration> declarations = program.declarations();
  const std::string set_option = option_name("set"), columns_option = option_name("columns");
  CsvSources csv{.tables = sources.tables,
                 .recipes = assignments(sources.columns, columns_option, declarations),
                 .fitted = sources.fitted,
                 .program_text = program.text()};
  LabelledData data;
  for (const std::filesystem::path& path : sources.files) {
    if (has_extension(path, {".csv", ".tsv", ".txt"})) {
      csv.files.push_back(path);
    } else {
      for (auto& [name, variable] : read_values(path, program))
        add_variable(data.values, name, std::move(variable));
    }
  }
  csv.already_set = csv.arrays = add_arrays(sources.arrays, declarations, data.values, notify);
  for (const std::string& name : csv.arrays) {
    if (csv.recipes.contains(name)) refuse_twice(name, data.values[name].source, columns_option);
  }
  for (const auto& [name, spelling] : assignments(sources.values, set_option, declarations)) {
    if (csv.recipes.contains(name)) refuse_twice(name, set_option, columns_option);
    override_variable(data.values, name, parse_value(set_option, name, spelling), notify);
    csv.already_set.push_back(name);
    csv.arrays.push_back(name);
  }
  conform(data.values, declarations);
  const bool has_columns = !csv.files.empty() || !csv.tables.empty();
  if (!has_columns && !csv.recipes.empty()) {
    throw UserError(fmt::format("{} needs a {} file that ends in .csv, .tsv or .txt", columns_option,
                                option_name("data")));
  }
  if (has_columns || !csv.arrays.empty()) bind_csv(csv, declarations, data, notify);
  if (data.values.empty() && !sources.arrays.empty()) {
    notify(
        fmt::format("the program declares none of the names in {}", sources.arrays.begin()->second.source));
  }
  return data;
}

}  // namespace warpfrog
