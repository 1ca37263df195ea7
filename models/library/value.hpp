// A value of any Stan type.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/graph/real.hpp"
#include "models/graph/series.hpp"
#include "models/library/type.hpp"

namespace warpfrog {

// The product of the sizes. Throws UserError if one is negative or the product is too large to hold.
int element_count(std::span<const int> dims);

// Copies share their elements until one of them is written to, and a scalar allocates nothing.
// Elements are in Stan's unconstrained order: array indexes first to last, then down a matrix's columns.
// An array of tuples is stored as a tuple of arrays: each member has the array's dims before its own.
class Value {
 public:
  Value(Real scalar = 0, Kind kind = Kind::real);  // NOLINT(google-explicit-constructor)
  // `dims` has the array's sizes, then one size for a vector or two for a matrix.
  Value(Kind kind, std::vector<int> dims, std::vector<Real> elements);

  // The result is data rather than a literal, because sizes and counts vary with the data.
  static Value integer(int value);
  static Value vector(std::vector<Real> elements, Kind kind = Kind::vector);
  static Value filled(Kind kind, std::vector<int> dims, Real element);
  // These two defer making a long value's elements until all of them are asked for. `row` is an array node.
  static Value from_numbers(Kind kind, std::vector<int> dims, Series<double> numbers);
  static Value from_row(Kind kind, int size, Real row);
  static Value tuple(std::vector<Value> members, std::vector<int> array_dims = {});

  Kind kind() const { return kind_; }
  Type type() const;
  bool is_scalar() const { return !storage_; }
  int array_rank() const;
  std::span<const int> dims() const;
  // The size of the vector, row vector or matrix, or of each one in an array.
  int rows() const;
  int cols() const;

  int size() const {
    return !storage_ ? 1 : storage_->deferred ? deferred_size() : static_cast<int>(storage_->elements.size());
  }
  std::span<const Real> elements() const {
    if (!storage_) return {&scalar_, 1};
    return storage_->deferred ? deferred_elements() : storage_->elements;
  }
  std::span<Real> mutable_elements();
  Real operator[](int index) const {
    return storage_ && storage_->deferred ? deferred_element(index) : elements()[index];
  }
  Real operator()(int row, int col) const { return (*this)[row + col * rows()]; }

  // What `from_numbers` or `from_row` was given, if the value has not been written to since.
  const Series<double>* packed() const;
  std::optional<Real> row() const;

  bool is_known() const;

  Real scalar() const { return scalar_; }
  // Throws Untraceable if the integer is not known.
  int known_integer() const { return static_cast<int>(scalar_.value()); }

  // One entry of an array, counting from 0.
  Value entry(int index) const;

  std::span<const Value> members() const;
  std::span<Value> mutable_members();

  // Returns the value with its integers turned into reals wherever `type` has reals.
  Value promoted(const Type& type) const;

 private:
  struct Deferred;

  struct Storage {
    std::vector<int> dims;
    std::vector<Real> elements;
    std::vector<Value> members;
    std::shared_ptr<Deferred> deferred = {};
  };

  static Value deferred(Kind kind, std::vector<int> dims, Series<double> numbers, Real row);
  Storage& own_storage();
  int deferred_size() const;
  std::span<const Real> deferred_elements() const;
  Real deferred_element(int index) const;

  Kind kind_;
  Real scalar_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace warpfrog
