#pragma once

#include "tests/library/support.hpp"

namespace warpfrog::test {

// `count` results of the `_rng` function `name`, from a fixed seed.
inline std::vector<Value> sample(std::string_view name, const std::vector<Value>& arguments, int count) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  const Library::Match match = Library::standard().find(name, types).value();
  RandomSource random{Real::data(20), Real::data(3)};
  std::vector<Value> draws;
  for (int i = 0; i < count; ++i) draws.push_back((*match.implementation)({arguments, &random}));
  EXPECT_EQ(to_string(draws[0].type()), to_string(match.result)) << name;
  return draws;
}

inline double number(std::string_view name, const std::vector<Value>& arguments) {
  return call(name, arguments).scalar().value();
}

}  // namespace warpfrog::test
