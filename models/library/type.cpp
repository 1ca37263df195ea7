#include "models/library/type.hpp"

#include <algorithm>

namespace warpfrog {
namespace {

std::string element_name(const Type& type) {
  switch (type.kind) {
    case Kind::integer: return "int";
    case Kind::real: return "real";
    case Kind::vector: return "vector";
    case Kind::row_vector: return "row_vector";
    case Kind::matrix: return "matrix";
    case Kind::tuple: break;
  }
  std::string members;
  for (const Type& member : type.members) members += (members.empty() ? "" : ", ") + to_string(member);
  return "tuple(" + members + ")";
}

}  // namespace

std::string to_string(const Type& type) {
  if (type.array_rank == 0) return element_name(type);
  return "array[" + std::string(type.array_rank - 1, ',') + "] " + element_name(type);
}

bool promotes(const Type& from, const Type& to) {
  if (from.array_rank != to.array_rank) return false;
  if (from.kind == Kind::integer && to.kind == Kind::real) return true;
  return from.kind == to.kind &&
         std::equal(from.members.begin(), from.members.end(), to.members.begin(), to.members.end(), promotes);
}

}  // namespace warpfrog
