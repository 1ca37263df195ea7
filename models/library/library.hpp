// The built-in functions, by their Stan names. Operators are here as `add`, `subtract`, `multiply`,
// `divide`, `int_divide`, `modulus`, `elt_multiply`, `elt_divide`, `mdivide_left`, `pow`, `elt_pow`,
// `minus`, `plus`, `transpose`, `logical_negation` and `logical_lt`, `_lte`, `_gt`, `_gte`, `_eq`, `_neq`.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/library/value.hpp"

namespace warpfrog {

// Where `_rng` functions draw from. A draw is a pure function of the seed, the stream and the number of
// the call, so it traces like any other function.
struct RandomSource {
  Real seed;
  Real stream;
  double calls = 0;

  Real next_call() { return Real::data(calls++); }
};

struct Arguments : std::span<const Value> {
  // Null where random numbers are not allowed.
  RandomSource* random = nullptr;
  // Where a `_jacobian` function appends its terms. Null where they do not count.
  std::vector<Real>* log_jacobian = nullptr;
};

// A built-in function. It throws UserError for a wrong size or index, and calls `require` for a wrong value.
// Its message gives only the cause: the caller adds the function's name and the place.
using Implementation = std::function<Value(Arguments)>;

class Library {
 public:
  struct Match {
    Type result;
    const Implementation* implementation;
  };

  static const Library& standard();

  // `signatures` reads "real(vector, vector); vector(matrix, array[] int)". Besides Stan's types:
  //   reals    an int, a real, a vector, a row vector or a one-dimensional array of scalars
  //   ints     an int or a one-dimensional array of them
  //   vectors  a vector, a row vector or a one-dimensional array of either
  //   T        any type, the same throughout up to promotion; `array[] T` is any array
  // Integers arrive unconverted where a signature has reals.
  void add(std::string name, std::string signatures, Implementation implementation);

  // For a result type that signatures cannot spell. `description` stands for them in error messages: a
  // typical signature, a comma and a remark.
  using TypeRule = std::function<std::optional<Type>(std::span<const Type>)>;
  void add(std::string name, std::string description, TypeRule rule, Implementation implementation);

  // Returns the overload that needs the fewest promotions.
  std::optional<Match> find(std::string_view name, std::span<const Type> arguments) const;

  bool contains(std::string_view name) const;
  std::vector<std::string> signatures(std::string_view name) const;
  std::vector<std::string_view> names() const;

 private:
  struct Overloads {
    std::string signatures;
    TypeRule rule;
    Implementation implementation;
  };

  std::multimap<std::string, Overloads, std::less<>> functions_;
};

// `_lpdf`, `_lpmf`, `_cdf`, `_lcdf`, `_lccdf` and `_rng` functions.
void add_distributions(Library& library);

}  // namespace warpfrog
