#pragma once

#include <span>
#include <vector>

#include "models/library/value.hpp"

namespace warpfrog {

// A = Q * R, with Q a product of reflections, one for each element of R's diagonal.
class Householder {
 public:
  explicit Householder(const Value& matrix);

  const Value& upper() const { return upper_; }
  Value times(Value b) const;
  Value transposed_times(Value b) const;

 private:
  // I + scale * direction * direction', on the last rows.
  struct Reflection {
    std::vector<Real> direction;
    Real scale;

    void apply(Value& matrix, int first_column) const;
  };

  Value upper_;
  std::vector<Reflection> reflections_;
};

// R's diagonal is not negative. Q has `columns` columns, and R as many rows.
struct Qr {
  Value q, r;
};
Qr qr(const Value& matrix, int columns);

// Eigenvalues ascend.
struct Eigendecomposition {
  Value vectors, values;
};
Eigendecomposition eigendecompose_symmetric(const Value& matrix);

// A thin singular value decomposition, with the values in descending order.
struct Svd {
  Value u, values, v;
};
Svd svd(const Value& matrix);

Value generalized_inverse(const Value& matrix);

}  // namespace warpfrog
