// The number type that models compute with.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>

#define WARPFROG_EXPORT [[gnu::visibility("default")]]

// Write `warpfrog::Real`. The inner namespace only keeps these names apart from those of the engine.
namespace warpfrog {
namespace api {}
#ifndef WARPFROG_BUILDING_LIBRARY
using namespace api;
#endif
}  // namespace warpfrog

namespace warpfrog::api {

// A fault in the model, the data or the options. Any other exception is a fault of the machine.
class WARPFROG_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class T>
concept Number = std::is_arithmetic_v<T>;

// A known number, or one that depends on a parameter. The latter is valid only during the call of the model's
// function that made it, and on that thread.
class Real {
 public:
  Real() = default;
  Real(Number auto number) : number_(static_cast<double>(number)) {}  // NOLINT(google-explicit-constructor)

  bool is_known() const { return node_ < 0; }
  // Throws Error unless the number is known.
  WARPFROG_EXPORT double value() const;

 private:
  friend struct Bridge;

  double number_ = 0;
  std::int32_t node_ = -1;
  std::uint32_t run_ = 0;
};

// Where a call was written. It goes into messages, and rows from one place share a loop of the kernel.
struct Place {
  const char* file;
  int line;
};

// An argument type that takes a number or a Real, and records where the call was written.
struct Scalar {
  // NOLINTBEGIN(google-explicit-constructor)
  Scalar(Real x, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : real(x), place{file, line} {}
  Scalar(Number auto x, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : real(x), place{file, line} {}
  // NOLINTEND(google-explicit-constructor)

  Real real;
  Place place;
};

WARPFROG_EXPORT Real operator-(Scalar x);
WARPFROG_EXPORT Real operator+(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator-(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator*(Scalar a, Scalar b);
// This is real division, even for two integers.
WARPFROG_EXPORT Real operator/(Scalar a, Scalar b);
inline Real& operator+=(Real& a, Scalar b) { return a = a + b; }
inline Real& operator-=(Real& a, Scalar b) { return a = a - b; }
inline Real& operator*=(Real& a, Scalar b) { return a = a * b; }
inline Real& operator/=(Real& a, Scalar b) { return a = a / b; }

// These give 0 or 1, and evaluate both sides. `if` cannot take the result: use `select`.
WARPFROG_EXPORT Real operator<(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator<=(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator>(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator>=(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator==(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator!=(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator&&(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator||(Scalar a, Scalar b);
WARPFROG_EXPORT Real operator!(Scalar x);

// A NaN or an infinity on the side that is not chosen reaches neither the value nor the gradient.
WARPFROG_EXPORT Real select(Scalar condition, Real yes, Real no);

}  // namespace warpfrog::api
