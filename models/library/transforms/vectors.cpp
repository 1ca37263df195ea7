#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/scalar_math.hpp"
#include "models/library/transforms/transform.hpp"

namespace warpfrog {
namespace {

using Numbers = Transform::Numbers;

int same_size(int rows, int /*cols*/) { return rows; }

// The steps between elements are exponentials, and so is the first element if it must be positive.
template <bool positive>
Value constrain_ordered(std::span<const Real> free, int size, int /*cols*/, Numbers& log_jacobian) {
  Numbers steps(free.begin(), free.end());
  for (int i = positive ? 0 : 1; i < size; ++i) {
    steps[i] = exp(free[i]);
    log_jacobian.push_back(free[i]);
  }
  return Value::vector(cumulative_sum(steps));
}

template <bool positive>
Numbers unconstrain_ordered(const Value& x) {
  Numbers free;
  for (int i = 0; i < x.size(); ++i)
    free.push_back(i > 0 ? log(x[i] - x[i - 1]) : (positive ? log(x[0]) : x[0]));
  return free;
}

template <bool positive>
void require_ordered(const Value& x, std::string_view name) {
  if (positive && x.size() > 0) require_element(x[0] >= 0, x, name, 0, "positive");
  for (int i = 1; i < x.size(); ++i) {
    require_element(x[i] > x[i - 1], x, name, i, "greater than the element before it");
  }
}

int unit_vector_size(int rows, int /*cols*/) {
  if (rows == 0) throw UserError("a unit vector must not be empty");
  return rows;
}

// The direction of a standard normal vector.
Value constrain_unit_vector(std::span<const Real> free, int /*rows*/, int /*cols*/, Numbers& log_jacobian) {
  const Real squared_norm = dot_self(free);
  require_value(squared_norm > 0, "the norm behind a unit vector", squared_norm, "positive");
  log_jacobian.push_back(-0.5 * squared_norm);
  const Real scale = inv(sqrt(squared_norm));
  Numbers x;
  for (const Real element : free) x.push_back(element * scale);
  return Value::vector(std::move(x));
}

}  // namespace

const Transform ordered_transform{same_size, constrain_ordered<false>, unconstrain_ordered<false>,
                                  require_ordered<false>};

const Transform positive_ordered_transform{same_size, constrain_ordered<true>, unconstrain_ordered<true>,
                                           require_ordered<true>};

const Transform unit_vector_transform{
    unit_vector_size, constrain_unit_vector,
    [](const Value& x) { return Numbers(x.elements().begin(), x.elements().end()); },
    [](const Value& x, std::string_view name) {
      require_near(dot_self(x.elements()), 1, "the squared norm", name);
    }};

}  // namespace warpfrog
