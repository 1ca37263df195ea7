#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "host/services/request.hpp"

namespace warpfrog::cli {

// `words` follow the program's name. Gives their request, or the text that --help or --version asks for.
// Throws UserError for a command line that makes no sense.
std::variant<std::shared_ptr<Request>, std::string> parse_command_line(const std::vector<std::string>& words);

}  // namespace warpfrog::cli
