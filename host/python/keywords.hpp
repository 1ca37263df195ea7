// The services' options as Python's keyword arguments.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace warpfrog::python {

// Spells an option as `target_accept=`, `metric='dense'`, `restart=True` or `columns={'x': 'COLUMN'}`. It
// adds no double quote, so JSON stays valid.
std::string keyword_spelling(const std::string& id, const std::string& value);

// The name, the type annotation and the help of each option of a command.
std::vector<std::tuple<std::string, std::string, std::string>> keywords_of(const std::string& command);

}  // namespace warpfrog::python
