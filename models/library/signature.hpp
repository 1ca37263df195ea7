// The notation of `Library::add`.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/library/type.hpp"

namespace warpfrog {

struct Pattern {
  enum class Form { exact, reals, ints, vectors, generic };

  Form form = Form::exact;
  // For the generic form, only the array rank counts.
  Type type = {};
};

struct Signature {
  Pattern result;
  std::vector<Pattern> parameters;
  std::string_view text;
};

std::vector<Signature> parse_signatures(std::string_view text);

struct Call {
  Type result;
  int promotions = 0;
};

std::optional<Call> match(const Signature& signature, std::span<const Type> arguments);

}  // namespace warpfrog
