#include "host/python/keywords.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "host/formats/text/text_file.hpp"
#include "host/services/request.hpp"

namespace warpfrog::python {
namespace {

// The annotations are in the order of Option::Field. The names are those of _types.py.
constexpr std::array<const char*, std::variant_size_v<Option::Field>> annotations = {
    "bool", "int",  "int",   "int",     "int",   "int",   "float",     "float",
    "str",  "Path", "Names", "Numbers", "Paths", "Names", "int | str", "Any"};

// The type and the help of the options that take more in Python than in a shell.
const std::map<std::string, std::pair<const char*, const char*>> in_memory = {
    {"data",
     {"Data | None",
      "A dict of arrays, a DataFrame, the path of a JSON, CSV or R dump file, or a list of those"}},
    {"columns", {"Columns | None", "The columns of a table that make a variable: {'x': ['rain', 'farm']}"}}};

std::set<std::string> all_flags() {
  std::set<std::string> flags;
  for (const std::string& command : command_names()) {
    for (const Request request(command); const Option& option : request.options) {
      if (std::holds_alternative<bool*>(option.field)) flags.insert(option.id);
    }
  }
  return flags;
}

}  // namespace

std::string keyword_spelling(const std::string& id, const std::string& value) {
  static const std::set<std::string> flags = all_flags();
  const std::string keyword = id == "set" ? "data" : id;
  if (value.empty()) return keyword + (flags.contains(id) ? "=True" : "=");
  if (parse_number(value)) return keyword + '=' + value;
  // The value may be quoted for a shell already.
  const std::string bare =
      value.size() > 1 && value.front() == '\'' ? value.substr(1, value.size() - 2) : value;
  const std::size_t equals = bare.find('=');
  if (equals == std::string::npos) return fmt::format("{}='{}'", keyword, bare);
  return fmt::format("{0}={{'{1}': {3}{2}{3}}}", keyword, bare.substr(0, equals), bare.substr(equals + 1),
                     id == "set" ? "" : "'");
}

std::vector<std::tuple<std::string, std::string, std::string>> keywords_of(const std::string& command) {
  std::vector<std::tuple<std::string, std::string, std::string>> keywords;
  for (const Request request(command); const Option& option : request.options) {
    // Python has no `set`, since a dict of data does that. It has no `all` for a run, which returns a fit.
    const bool is_needless = option.id == "set" || (option.id == "all" && request.fit_to_write);
    if (is_needless || option.use == Option::Use::internal || option.use == Option::Use::positional) continue;
    const std::string type = option.rule.choices.empty() || option.is_repeatable()
                                 ? annotations.at(option.field.index())
                                 : fmt::format("Literal['{}']", fmt::join(option.rule.choices, "', '"));
    if (const auto own = in_memory.find(option.id); own != in_memory.end()) {
      keywords.emplace_back(option.id, own->second.first, own->second.second);
      continue;
    }
    keywords.emplace_back(option.id, type == "bool" ? type : type + " | None",
                          spelt(option.help, keyword_spelling));
  }
  return keywords;
}

}  // namespace warpfrog::python
