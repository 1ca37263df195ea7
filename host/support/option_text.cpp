#include "host/support/option_text.hpp"

#include <algorithm>

namespace warpfrog {
namespace {

// Unicode reserves these noncharacters for a program's inner use, so no text that users exchange has them.
// They are valid UTF-8, and so pass through JSON and HTML. Between them stands the command line's spelling.
constexpr std::string_view opening = "\xEF\xB7\x90", closing = "\xEF\xB7\x91", dashes = "--";

}  // namespace

std::string option_name(std::string_view id) { return option_with(id, ""); }

std::string option_with(std::string_view id, std::string_view value) {
  return std::string(opening).append(command_spelling(std::string(id), std::string(value))).append(closing);
}

std::string command_spelling(const std::string& id, const std::string& value) {
  std::string name = std::string(dashes) + id;
  std::ranges::replace(name, '_', '-');
  return value.empty() ? name : name + ' ' + value;
}

std::string spelt(std::string_view text, const Spelling& spelling) {
  const std::string start = std::string(opening).append(dashes);
  std::string result;
  for (std::size_t first = 0, last = 0; (first = text.find(start)) != std::string_view::npos &&
                                        (last = text.find(closing, first)) != std::string_view::npos;) {
    const std::string_view words = text.substr(0, last).substr(first + start.size());
    std::string id(words.substr(0, words.find(' ')));
    std::ranges::replace(id, '-', '_');
    result.append(text.substr(0, first));
    result.append(spelling(id, std::string(words.substr(std::min(id.size() + 1, words.size())))));
    text.remove_prefix(last + closing.size());
  }
  return result.append(text);
}

}  // namespace warpfrog
