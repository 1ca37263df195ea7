// An option, described once. The command line, Python and C++ fill their requests through these entries, and
// take their help and their checks from them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/support/option_text.hpp"

namespace warpfrog {

struct Argument;

struct Option {
  // A list whose items may also be joined by commas.
  struct Names {
    std::vector<std::string>* list;
  };
  // A size, which may be given as "2G".
  struct Bytes {
    std::optional<double>* count;
  };
  // An input that may be given as a path or in memory.
  struct Input {
    std::function<void(Argument&)> take;
    bool is_repeatable = false;
  };
  using Field = std::variant<bool*, int*, std::optional<int>*, std::size_t*, std::uint32_t*,
                             std::optional<std::uint32_t>*, double*, std::optional<double>*, std::string*,
                             std::filesystem::path*, std::vector<std::string>*, std::vector<double>*,
                             std::vector<std::filesystem::path>*, Names, Bytes, Input>;

  // What a value must be, and the words for that, as in "above 0".
  struct Rule {
    std::string text;
    std::function<bool(double)> holds = {};
    std::vector<std::string> choices = {};
  };

  enum class Use {
    optional,
    required,
    positional,  // it is required too
    unstored,    // it does not change the draws, so the settings of a fit leave it out
    internal,    // front ends set it, and users do not see it
  };

  std::string id;  // with underscores
  Field field;
  std::string value_name;  // stands for the value in the help, as in "--output FILE"
  std::string help;        // ends with the default, in brackets
  Rule rule = {};
  Use use = Use::optional;
  std::string excludes = {};  // the id of an option that may not be given too

  bool is_repeatable() const;
  // Throws UserError if the field breaks the rule.
  void check() const;
};

Option::Rule between(int least, int most);
Option::Rule one_of(std::vector<std::string> choices);

}  // namespace warpfrog
