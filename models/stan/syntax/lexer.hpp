#pragma once

#include <string_view>
#include <vector>

#include "models/stan/syntax/source.hpp"

namespace warpfrog::stan {

struct Token {
  enum class Form { word, integer, real, string, symbol, end };

  Form form;
  // A string keeps its quotes, so it never equals a word or a symbol.
  std::string_view text;
  Place place;

  Place end() const { return place + static_cast<Place>(text.size()); }
};

// The last token has the form `end`.
std::vector<Token> tokenize(const Source& source);

}  // namespace warpfrog::stan
