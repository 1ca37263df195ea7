#pragma once

#include <string>
#include <vector>

namespace warpfrog {

enum class Kind { integer, real, vector, row_vector, matrix, tuple };

// How many sizes a value of this kind has besides those of its array.
constexpr int own_rank(Kind kind) {
  return kind == Kind::matrix ? 2 : (kind == Kind::vector || kind == Kind::row_vector ? 1 : 0);
}

// A type without sizes or constraints.
struct Type {
  Kind kind = Kind::real;
  int array_rank = 0;
  std::vector<Type> members = {};

  bool operator==(const Type&) const = default;
  bool is_scalar() const { return array_rank == 0 && (kind == Kind::integer || kind == Kind::real); }
};

// Formats a type as Stan writes it: "array[,] vector".
std::string to_string(const Type& type);

// Whether the types are the same once integers in `from` become reals.
bool promotes(const Type& from, const Type& to);

}  // namespace warpfrog
