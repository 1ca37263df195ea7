#include <array>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

Value power(const Value& matrix, int exponent) {
  if (exponent == 0) return identity_matrix(matrix.rows());
  if (exponent == 1) return matrix;
  const Value half = power(matrix, exponent / 2);
  const Value even = multiply(half, half);
  return exponent % 2 == 0 ? even : multiply(even, matrix);
}

Value matrix_power(Arguments x) {
  require_square(x[0], "the matrix");
  const int exponent = x[1].known_integer();
  if (exponent < 0) throw UserError("the exponent must not be negative");
  return power(x[0], exponent);
}

// The Taylor series to degree 19, which is exact to rounding for a norm up to 1. It is summed as a polynomial
// in the fourth power (Paterson and Stockmeyer 1973), with seven products.
Value exp_of_small(const Value& matrix) {
  constexpr int chunk = 4;
  constexpr int terms = 5 * chunk;
  std::array<double, terms> coefficients{1};
  for (int k = 1; k < terms; ++k) coefficients[k] = coefficients[k - 1] / k;
  const int size = matrix.rows();
  std::vector<Value> powers{identity_matrix(size)};
  for (int k = 1; k <= chunk; ++k) powers.push_back(k == 1 ? matrix : multiply(powers.back(), matrix));

  Value result = Value::filled(Kind::matrix, {size, size}, 0);
  for (int first = terms - chunk; first >= 0; first -= chunk) {
    const Value higher = first == terms - chunk ? result : multiply(result, powers[chunk]);
    result = tabulate(size, size, [&](int i, int j) {
      Real total = higher(i, j);
      for (int k = chunk - 1; k >= 0; --k) total += coefficients[first + k] * powers[k](i, j);
      return total;
    });
  }
  return result;
}

// Uses scaling and squaring. If the norm is unknown, every squaring is traced and `select` skips the extra.
Value matrix_exp(const Value& matrix) {
  require_square(matrix, "the matrix");
  const Real norm = detach(sqrt(dot_self(matrix.elements())));
  const int max_squarings = norm.is_known() ? 500 : 24;
  const Real squarings = ceil(log2(fmax(norm, 1)));
  require_value(squarings <= max_squarings, "the norm of the matrix", norm, "smaller");
  Value result = exp_of_small(map(matrix, exact_pow(2, -squarings), operator*));
  for (int done = 0; done < max_squarings; ++done) {
    const Real again = squarings > Real::data(done);
    if (again.is_known() && again.value() == 0) break;
    const Value squared = multiply(result, result);
    result = tabulate(result.rows(), result.cols(),
                      [&](int i, int j) { return select(again, squared(i, j), result(i, j)); });
  }
  return result;
}

}  // namespace

void add_matrix_powers(Library& library) {
  library.add("matrix_power", "matrix(matrix, int)", matrix_power);
  library.add("matrix_exp", "matrix(matrix)", [](Arguments x) { return matrix_exp(x[0]); });
  library.add("matrix_exp_multiply", "matrix(matrix, matrix)",
              [](Arguments x) { return multiply(matrix_exp(x[0]), x[1]); });
  library.add("scale_matrix_exp_multiply", "matrix(real, matrix, matrix)",
              [](Arguments x) { return multiply(matrix_exp(map(x[0], x[1], operator*)), x[2]); });
}

}  // namespace warpfrog
