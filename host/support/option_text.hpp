// How a message names an option. The text carries the option's id between two marks, and the front end that
// shows it spells it in its own way: `--target-accept` in a shell, and `target_accept=` in Python.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warpfrog {

// `id` has underscores: option_name("target_accept").
std::string option_name(std::string_view id);
// With a value, as the command line would take it: option_with("metric", "dense").
std::string option_with(std::string_view id, std::string_view value);

// Gives the words for an option. `value` is empty where the message has none.
using Spelling = std::function<std::string(const std::string& id, const std::string& value)>;
std::string command_spelling(const std::string& id, const std::string& value);

// Changes only what those two functions made, so the names and values that a user wrote stay as they are.
std::string spelt(std::string_view text, const Spelling& spelling = command_spelling);

}  // namespace warpfrog
