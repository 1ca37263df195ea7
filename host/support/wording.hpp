#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpfrog {

// Returns, for example, "1 chain" or "16 chains".
inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace warpfrog
