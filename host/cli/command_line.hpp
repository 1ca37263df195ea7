#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "host/services/request.hpp"

namespace warpfrog::cli {

// Parses the arguments after the program's name into a request, or the text for --help or --version. Throws
// UserError for an invalid command line.
std::variant<std::shared_ptr<Request>, std::string> parse_command_line(const std::vector<std::string>& words);

}  // namespace warpfrog::cli
