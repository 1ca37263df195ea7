// Turns a function of kernels/ into a primitive and applies it, so that its name is written once.
#pragma once

#include <utility>

#include "host/support/error.hpp"
#include "models/graph/primitive.hpp"

namespace warpfrog {

template <class... Doubles>
double call_on_array(double (*function)(Doubles...), const double* x) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) { return function(x[i]...); }
  (std::index_sequence_for<Doubles...>{});
}

// Stands in for the partial derivative of a primitive that is itself a derivative.
inline Real no_derivative(int /*i*/, const Real* /*x*/, Real /*result*/) {
  throw UserError("the second derivatives of this special function are not supported");
}

}  // namespace warpfrog

#define WF_CALL(form, name, function, header, cost, partial, ...)             \
  [&] {                                                                       \
    static constexpr Primitive primitive{                                     \
        name,                                                                 \
        Primitive::Form::form,                                                \
        header,                                                               \
        cost,                                                                 \
        [](const double* values) { return call_on_array(function, values); }, \
        partial};                                                             \
    return apply(primitive, {__VA_ARGS__});                                   \
  }()

// These macros take a Primitive's name in `warpfrog::math`, header, cost and partial, then the operands.
#define WF_CALL_SCALAR(name, ...) WF_CALL(scalar_function, #name, math::name, __VA_ARGS__)
#define WF_CALL_LANES(name, ...) WF_CALL(lane_function, #name, math::name<double>, __VA_ARGS__)
