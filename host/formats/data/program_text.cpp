#include "host/formats/data/program_text.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

namespace warpfrog {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The words and the single signs of `text`, without its comments.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    std::size_t length = std::max<std::size_t>(1, std::ranges::find_if_not(text, is_in_word) - text.begin());
    if (text.starts_with("//") || text.starts_with("/*")) {
      length = std::min(text.find(text[1] == '/' ? "\n" : "*/"), text.size());
      length += text.substr(length).starts_with("*/") ? 2 : 0;
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

// The name that ends just before `end`, apart from any indexes: the y of `y[g[n]]`.
std::string_view name_before(const std::vector<std::string_view>& tokens, std::size_t end) {
  for (int depth = 0; end-- > 0;) {
    if (depth == 0 && tokens[end] != "]") return tokens[end];
    depth += (tokens[end] == "]") - (tokens[end] == "[");
  }
  return {};
}

}  // namespace

bool mentions(std::string_view expression, std::string_view name) {
  return std::ranges::count(tokens_of(expression), name) > 0;
}

bool is_ordinal_outcome(std::string_view name, std::string_view program) {
  const std::vector<std::string_view> tokens = tokens_of(program);
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    const std::string_view word = tokens[at];
    if (!word.starts_with("ordered_logistic") && !word.starts_with("ordered_probit")) continue;
    if (tokens[at - 1] == "~" ? name_before(tokens, at - 1) == name
                              : word.ends_with("pmf") && tokens[at + 2] == name)
      return true;
  }
  return false;
}

}  // namespace warpfrog
