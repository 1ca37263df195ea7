// How a message names an option. The text carries the option's id between two marks, and the front end that
// shows it spells it in its own way: `--target-accept` in a shell, and `target_accept=` in Python.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warpfrog {

// `id` has underscores: option_name("target_accept").
std::string option_name(std::string_view id);
// Names an option with a value, written as on the command line: option_with("metric", "dense").
std::string option_with(std::string_view id, std::string_view value);

// Gives the words for an option. `value` is empty where the message has none.
using Spelling = std::function<std::string(const std::string& id, const std::string& value)>;
std::string command_spelling(const std::string& id, const std::string& value);

// Spells the options that `option_name` and `option_with` marked. Text that a user wrote stays as it is.
std::string spelt(std::string_view text, const Spelling& spelling = command_spelling);

}  // namespace warpfrog
