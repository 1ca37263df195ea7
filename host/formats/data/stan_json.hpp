// Stan's JSON format for data.
#pragma once

#include <string>

#include "host/formats/text/text_file.hpp"
#include "models/stan/data.hpp"

namespace warpfrog {

// Reads one object, with a member for each variable.
Data read_stan_json(TextFile& text);

// Also accepts a list of such objects, which gives every variable one more dimension in front.
Data read_stan_json_or_list(TextFile& text);

// Reads one bare value, as if it were the member `name` of such an object.
Data read_json_value(TextFile& text, const std::string& name);

}  // namespace warpfrog
