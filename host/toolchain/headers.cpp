#include "host/toolchain/headers.hpp"

#include <algorithm>

namespace warpfrog {
namespace {

void add_included(std::string_view text, std::vector<Header>& found) {
  constexpr std::string_view directive = "#include \"";
  const auto all = embedded_headers();
  for (size_t at = text.find(directive); at != std::string_view::npos; at = text.find(directive, at)) {
    at += directive.size();
    const std::string_view name = text.substr(at, text.find('"', at) - at);
    const auto is_named = [&](const Header& header) { return header.name == name; };
    const auto header = std::find_if(all.begin(), all.end(), is_named);
    if (header == all.end() || std::any_of(found.begin(), found.end(), is_named)) continue;
    found.push_back(*header);
    add_included(header->text, found);
  }
}

}  // namespace

std::vector<Header> included_headers(std::string_view source) {
  std::vector<Header> found;
  add_included(source, found);
  return found;
}

}  // namespace warpfrog
