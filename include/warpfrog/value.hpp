// Vectors, matrices and arrays of Reals, and calls of Stan's functions on them.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "warpfrog/real.hpp"

namespace warpfrog::api {

template <class T>
concept ScalarLike = Number<T> || std::same_as<T, Real>;

// Eigen's matrices, vectors and expressions.
template <class T>
concept MatrixLike = requires(const T& x) {
  x.eval().rows();
  T::ColsAtCompileTime;
};

// std::vector, std::array, std::span and their like, to any depth.
template <class T>
concept ListLike = !MatrixLike<T> && !std::convertible_to<T, std::string_view> && requires(const T& x) {
  std::begin(x);
  std::size(x);
};

struct Container;

// A value of any of Stan's types but a tuple. It never changes, and is cheap to copy. Indexes count from 0.
class WARPFROG_EXPORT Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  template <ScalarLike T>
  Value(T scalar) : scalar_(scalar), is_integer_(std::is_integral_v<T>) {}

  // Makes a vector.
  Value(std::initializer_list<Real> elements) : Value(Kind::vector, 0, 0, std::vector(elements)) {}

  // Makes an array if the list holds integers or containers, and otherwise a vector.
  template <ListLike T>
  Value(const T& list) : Value(from_list(list)) {}

  template <MatrixLike T>
  Value(const T& matrix) : Value(from_matrix(matrix.eval())) {}
  // NOLINTEND(google-explicit-constructor)

  // Returns a size for each dimension, and none for a scalar.
  std::vector<int> sizes() const;
  int size() const;

  // Throws Error for a container.
  Real scalar() const;
  // Returns the elements with the last index running fastest.
  std::vector<Real> elements() const;

  // An index may depend on an integer parameter.
  Real operator[](Scalar index) const;
  Real operator()(Scalar row, Scalar column) const;
  // The elements, rows or entries at these indexes.
  Value operator[](const Container& indexes) const;
  // Returns a row of a matrix, or an entry of an array.
  Value row(Scalar index) const;
  Value column(Scalar index) const;

 private:
  friend struct Bridge;
  struct Storage;
  enum class Kind { integers, vector, row_vector, matrix };

  // `rows` and `columns` matter only for a matrix, whose elements are given column by column.
  Value(Kind kind, std::size_t rows, std::size_t columns, std::vector<double> elements);
  Value(Kind kind, std::size_t rows, std::size_t columns, const std::vector<Real>& elements);
  static Value from_entries(const std::vector<Value>& entries);

  template <class Element>
  using Held = std::conditional_t<Number<Element>, double, Real>;

  template <class T>
  static Value from_list(const T& list) {
    using Element = std::remove_cvref_t<decltype(*std::begin(list))>;
    if constexpr (ScalarLike<Element>) {
      return {std::is_integral_v<Element> ? Kind::integers : Kind::vector, 0, 0,
              std::vector<Held<Element>>(std::begin(list), std::end(list))};
    } else {
      return from_entries(std::vector<Value>(std::begin(list), std::end(list)));
    }
  }

  template <class T>
  static Value from_matrix(const T& matrix) {
    using Element = typename T::Scalar;
    std::vector<Held<Element>> elements;
    elements.reserve(static_cast<std::size_t>(matrix.size()));
    for (std::ptrdiff_t j = 0; j < matrix.cols(); ++j) {
      for (std::ptrdiff_t i = 0; i < matrix.rows(); ++i) elements.push_back(Held<Element>(matrix(i, j)));
    }
    Kind kind = T::ColsAtCompileTime == 1   ? Kind::vector
                : T::RowsAtCompileTime == 1 ? Kind::row_vector
                                            : Kind::matrix;
    if (std::is_integral_v<Element> && kind != Kind::matrix) kind = Kind::integers;
    return {kind, static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols()),
            std::move(elements)};
  }

  Real scalar_;
  bool is_integer_ = false;
  // Null for a scalar.
  std::shared_ptr<const Storage> storage_;
};

// As the types of arguments: a Value, or a container that makes one; and the same or a scalar.
// NOLINTBEGIN(google-explicit-constructor)
struct Container {
  template <class T>
  requires std::same_as<T, Value> || ListLike<T> || MatrixLike<T> Container(
      const T& x, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : value(x), place{file, line} {}

  Value value;
  Place place;
};

struct Argument {
  Argument(const std::convertible_to<Value> auto& x, const char* file = __builtin_FILE(),
           int line = __builtin_LINE())
      : value(x), place{file, line} {}

  Value value;
  Place place;
};

// An argument type that takes a string, and records where the call was written.
struct Name {
  Name(const std::convertible_to<std::string_view> auto& name, const char* file = __builtin_FILE(),
       int line = __builtin_LINE())
      : text(name), place{file, line} {}
  Name(std::string_view name, Place where) : text(name), place(where) {}

  std::string_view text;
  Place place;
};
// NOLINTEND(google-explicit-constructor)

// Calls any function of Stan's library by name. Its own indexes and labels count from 1, as in Stan.
WARPFROG_EXPORT Value call_with(Name function, std::span<const Value> arguments);

template <std::convertible_to<Value>... Arguments>
Value call(Name function, const Arguments&... arguments) {
  return call_with(function, std::array<Value, sizeof...(arguments)>{Value(arguments)...});
}

#define WARPFROG_OPERATOR(symbol, function)                              \
  inline Value operator symbol(const Container& a, const Container& b) { \
    return call({function, a.place}, a.value, b.value);                  \
  }                                                                      \
  inline Value operator symbol(const Container& a, Scalar b) {           \
    return call({function, a.place}, a.value, b.real);                   \
  }                                                                      \
  inline Value operator symbol(Scalar a, const Container& b) {           \
    return call({function, a.place}, a.real, b.value);                   \
  }                                                                      \
  inline Value& operator symbol##=(Value& a, const Argument& b) {        \
    return a = call({function, b.place}, a, b.value);                    \
  }

// As in Stan, `*` is the matrix product. `elt_multiply` and `elt_divide` go element by element.
WARPFROG_OPERATOR(+, "add")
WARPFROG_OPERATOR(-, "subtract")
WARPFROG_OPERATOR(*, "multiply")
WARPFROG_OPERATOR(/, "divide")
#undef WARPFROG_OPERATOR

inline Value operator-(const Container& x) { return call({"minus", x.place}, x.value); }

}  // namespace warpfrog::api
