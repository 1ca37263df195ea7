// Values from the user's files, before they meet a program's declarations.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warpfrog {

struct DataVariable {
  // Empty for a scalar. It ends at the first zero: a file cannot give later sizes.
  std::vector<int> dims;
  // The last index runs fastest.
  std::vector<double> values;
  // The file that it came from, for messages.
  std::string source;
  // Why it is not an array of numbers. That is an error only if the program declares the name.
  std::string fault;
};

// Compares bit patterns, so that NaN equals itself.
inline bool have_same_numbers(const DataVariable& a, const DataVariable& b) {
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  return std::ranges::equal(a.values, b.values, {}, bits, bits);
}

// Member 2 of a tuple `x` is "x.2", with the dims of any enclosing arrays in front of its own.
using Data = std::map<std::string, DataVariable, std::less<>>;

}  // namespace warpfrog
