#include "host/cli/declarations.hpp"

#include <algorithm>
#include <cmath>

#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"

namespace warpfrog::cli {

void add_data(Command& command, DataSources& data) {
  add_list(command, "-d,--data", "FILE", data.files, "Data as JSON, CSV or an R dump; may be repeated");
  add_list(command, "--set", "NAME=VALUE", data.values, "A data variable, as a number or a JSON array");
  add_list(command, "--columns", "NAME=COLUMN,...", data.columns, "A vector or matrix from CSV columns");
}

void add_sources(Command& command, ModelFiles& model) {
  add_data(command, model.data);
  add_list(command, "--include-path", "DIR", model.include_paths, "Where #include looks; may be repeated");
}

void add_model(Command& command, ModelFiles& model, const std::string& help) {
  add_text(command, "MODEL", "FILE", model.program, help).required();
  add_sources(command, model);
}

Option add_observed(Command& command, std::vector<std::string>& observed) {
  return add_list(command, "--observed", "NAME,...", observed,
                  "The observed data (what is left of a distribution)")
      .split_at_commas();
}

void add_json(Command& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print one JSON object in place of tables");
}

void add_common(Command& command, std::string& device, Arguments& arguments) {
  add_text(command, "--device", "auto|cpu|cuda", device, "Where to compute (auto)");
  add_json(command, arguments);
}

// Units are powers of 1024, as for Slurm and Docker. Those two read a small bare number differently.
void add_memory(Command& command, std::optional<double>& bytes) {
  const auto convert = [&bytes](const std::string& text) {
    const std::string size = lower_case(trimmed(text));
    const std::size_t end = std::min(size.find_first_of("kmgt"), size.size());
    const std::string_view unit = std::string_view(size).substr(end);
    const double number = parse_number(trimmed(size.substr(0, end))).value_or(0);
    const bool has_unit =
        unit.size() == 1 || (!unit.empty() && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
    if (!(has_unit ? number > 0 : unit.empty() && number >= 1e6))
      throw UserError("--memory needs a size with a unit, such as 500M or 2G, not " + excerpt(text));
    bytes = has_unit ? std::ldexp(number, 10 * static_cast<int>(std::string_view(" kmgt").find(unit[0])))
                     : number;
  };
  command.add_value("--memory", "SIZE", convert, "The most memory to use, such as 2G (all that is allowed)");
}

}  // namespace warpfrog::cli
