// Values from the user's files, before they meet a program's declarations.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace warpfrog {

struct DataVariable {
  // Empty for a scalar. It stops at the first zero, where the file cannot say more.
  std::vector<int> dims;
  // The last index runs fastest.
  std::vector<double> values;
  // The file that it came from, for messages.
  std::string source;
  // Why it is not an array of numbers. That is an error only if the program declares the name.
  std::string fault;
};

// Member 2 of a tuple `x` is "x.2", with the dims of any enclosing arrays in front of its own.
using Data = std::map<std::string, DataVariable, std::less<>>;

}  // namespace warpfrog
