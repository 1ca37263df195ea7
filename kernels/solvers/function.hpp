// The user's function as a solver sees it.
//
// A solver is written once over a Function, whose sizes are constants in a kernel and plain integers on known
// numbers. The function's inputs are its variables, the numbers it captured, and inputs that need no
// derivative, such as time. Its outputs are its values and then, row by row, their partial derivatives by the
// variables and by the parameters, which are the first captured numbers.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

// g++ stops inlining lambdas once a function is large, and an unrolled system then falls out of registers.
#ifdef __CUDACC__
#define WF_UNROLL_WHOLE _Pragma("unroll")
#define WF_FLATTEN WF_TARGET
#else
#define WF_UNROLL_WHOLE _Pragma("GCC unroll 64")
#define WF_FLATTEN __attribute__((flatten, noinline))
#endif

namespace warpfrog::solvers {

constexpr double epsilon = 0x1p-52;

template <int N>
struct Fixed {
  WF_INLINE constexpr operator int() const { return N; }  // NOLINT(google-explicit-constructor)
};

template <int A, int B>
WF_INLINE constexpr Fixed<A + B> operator+(Fixed<A> /*a*/, Fixed<B> /*b*/) {
  return {};
}

template <int A, int B>
WF_INLINE constexpr Fixed<A * B> operator*(Fixed<A> /*a*/, Fixed<B> /*b*/) {
  return {};
}

// An array that is private to one thread.
template <class T, class Size>
struct Local;

template <class T, int N>
struct Local<T, Fixed<N>> {
  T data[N > 0 ? N : 1];

  WF_INLINE explicit Local(Fixed<N> /*size*/) {}
  WF_INLINE operator T*() { return data; }  // NOLINT(google-explicit-constructor)
};

template <class T, class Size>
WF_INLINE Local<T, Size> local(Size size) {
  return Local<T, Size>(size);
}

template <bool Unrolled, class Step>
WF_INLINE void loop(int count, Step step) {
  if constexpr (Unrolled) {
    WF_UNROLL_WHOLE
    for (int i = 0; i < count; ++i) step(i);
  } else {
    WF_NO_UNROLL
    for (int i = 0; i < count; ++i) step(i);
  }
}

// Each variable carries `width - 1` tangents, one for each argument of the block that needs a derivative.
template <class Body, int Values, int Variables, int Parameters, int Captured, int Directions>
struct CompiledFunction {
  Fixed<Body::inputs> inputs;
  Fixed<Body::outputs> outputs;
  Fixed<Values> values;
  Fixed<Variables> variables;
  Fixed<Parameters> parameters;
  Fixed<Captured> captured;
  Fixed<1 + Directions> width;

  template <class T>
  WF_INLINE static void evaluate(const T* in, T* out) {
    Body::evaluate(in, out);
  }
  WF_INLINE static bool is_zero(int output) { return Body::is_zero(output); }

  // A small system is unrolled, which keeps it in registers and drops its zero partials.
  template <class Step>
  WF_INLINE static void repeat(int count, Step step) {
    loop<(Values * (1 + Directions) <= 32 && Values <= 8)>(count, step);
  }

  // Loops over the entries of one extended number, which fit in registers even if the system does not.
  template <class Step>
  WF_INLINE static void across(Step step) {
    loop<(Directions < 24)>(1 + Directions, step);
  }
};

// The same function with only one of its tangents, so that a team's threads can each solve for their own.
template <class Body, int Values, int Variables, int Parameters, int Captured, int Directions>
struct FunctionPart : CompiledFunction<Body, Values, Variables, Parameters, Captured, 1> {
  static constexpr int parts = Directions;
  int part;
};

// The entries of a solver's `sizes`. From `directions` on, they name the argument of each tangent.
namespace field {
enum Field { arguments, results, limit_is_unknown, directions };
}

template <class T>
WF_INLINE auto is_finite(T x) {
  return math::abs(x) < math::infinity();
}

template <class T, class Mask>
WF_INLINE T nan_unless(Mask mask, T x) {
  return math::select(mask, x, math::splat<T>(math::not_a_number()));
}

template <class T, class Mask>
WF_INLINE T count(Mask mask) {
  return math::select(mask, math::splat<T>(1), T{});
}

// One call of a solver. Its arguments are the captured numbers and then the solver's own. It works on
// extended vectors, which hold each value followed by its tangents. The results' tangents go to the scratch.
template <class T, class Function, class Span>
struct Call {
  Function f;
  const int* sizes;
  Span arguments, results, scratch;
  Local<T, decltype(Function::inputs)> in{f.inputs};

  static constexpr bool is_part = requires { Function::parts; };

  // Returns which of the block's tangents a column of an extended number holds.
  WF_INLINE int direction(int column) const {
    if constexpr (is_part) {
      return f.part;
    } else {
      return column - 1;
    }
  }

  // Every part computes the values, but only the first may write them.
  WF_INLINE bool writes(int column) const { return column > 0 || !is_part || direction(1) == 0; }

  WF_INLINE void load_captured() {
    for (int k = 0; k < f.captured; ++k) in[f.variables + k] = arguments[k];
  }

  WF_INLINE T own(int index) const { return arguments[f.captured + index]; }
  WF_INLINE T& extra_input(int index) { return in[f.variables + f.captured + index]; }
  WF_INLINE auto extended_size() const { return f.values * f.width; }

  // Whether entry `column` of an extended number is the tangent by one of the solver's own arguments.
  WF_INLINE bool is_by(int column, int own_index) const {
    return sizes[field::directions + direction(column)] == f.captured + own_index;
  }

  // Loads the solver's own arguments from `first` on into x, as an extended vector.
  WF_INLINE void load_extended(int first, T* x) const {
    each([&](int i, int c) {
      x[i * f.width + c] = c == 0 ? own(first + i) : math::splat<T>(is_by(c, first + i) ? 1 : 0);
    });
  }

  WF_INLINE T& result(int index, int column) const {
    int directions = f.width - 1;
    if constexpr (is_part) directions = Function::parts;
    return column == 0 ? results[index] : scratch[index * directions + direction(column)];
  }

  template <class Step>
  WF_INLINE void each(Step step) const {
    f.repeat(f.values, [&](int i) { f.repeat(f.width, [&](int c) { step(i, c); }); });
  }

  template <class Step>
  WF_INLINE void each_entry(Step step) const {
    f.repeat(extended_size(), step);
  }

  // Returns the index, among the outputs, of the partial of value i by input j.
  WF_INLINE int partial(int i, int j) const { return f.values + i * (f.variables + f.parameters) + j; }

  // Evaluates the function with its variables `stride` apart in x.
  WF_INLINE void evaluate(const T* x, int stride, T* out) {
    f.repeat(f.variables, [&](int i) { in[i] = x[i * stride]; });
    f.evaluate(static_cast<const T*>(in), out);
  }

  // Returns entry c of extended value i with the variables held fixed. Zeros are -0, which is free to add.
  WF_INLINE T direct(const T* out, int i, int c) const {
    if constexpr (is_part) {
      if (c == 0) return out[i];
      // An index that is known only at run time would move `out` from registers to memory.
      T chosen = -T{};
      loop<true>(f.parameters, [&](int j) {
        const int k = partial(i, f.variables + j);
        if (!f.is_zero(k) && j == direction(c)) chosen = out[k];
      });
      return chosen;
    }
    const int k = c == 0 ? i : partial(i, f.variables + c - 1);
    return c == 0 || (c <= f.parameters && !f.is_zero(k)) ? out[k] : -T{};
  }

  // Maps one extended vector to another, with `times(partial, tangent)` in the chain rule.
  template <class Times>
  WF_INLINE void apply(const T* x, T* y, Times times) {
    auto out = local<T>(f.outputs);
    evaluate(x, f.width, out);
    f.repeat(f.values, [&](int i) {
      auto row = local<T>(f.width);
      f.across([&](int c) { row[c] = direct(out, i, c); });
      f.repeat(f.variables, [&](int j) {
        if (f.is_zero(partial(i, j))) return;
        f.across([&](int c) {
          if (c > 0) row[c] += times(out[partial(i, j)], x[j * f.width + c]);
        });
      });
      f.across([&](int c) { y[i * f.width + c] = row[c]; });
    });
  }
};

// A block's routine that takes the function in place of the team. A Method provides `solve`. If it
// `has_limits`, of time or of integration, it finds their adjoints from the function's values there and needs
// no tangents for them.
template <class Method>
struct Solver {
  template <class T, class Function, class Span>
  static WF_TARGET void forward(const Function& f, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    Call<T, Function, Span> call{f, sizes, arguments, results, scratch};
    call.load_captured();
    Method::template solve<T>(call);
  }

  template <class T, class Function, class Span>
  static WF_TARGET void backward(const Function& f, const int* sizes, Span arguments, Span results,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    Call<T, Function, Span> call{f, sizes, arguments, results, scratch};
    for (int k = 0; k < sizes[field::arguments]; ++k) argument_adjoints[k] = T{};
    for (int c = 1; c < f.width; ++c) {
      T total{};
      for (int r = 0; r < sizes[field::results]; ++r)
        total += math::times_or_zero<T>(result_adjoints[r], call.result(r, c));
      argument_adjoints[sizes[field::directions + c - 1]] = total;
    }
    if constexpr (Method::has_limits) {
      if (sizes[field::limit_is_unknown] == 0) return;
      call.load_captured();
      Method::template set_limit_adjoints<T>(call, result_adjoints, argument_adjoints + f.captured);
    }
  }
};

template <class Method, class Function>
struct CompiledSolver {
  template <class T, class... Spans>
  static WF_TARGET void forward(const Solo& /*team*/, const int* sizes, Spans... spans) {
    Solver<Method>::template forward<T>(Function{}, sizes, spans...);
  }

  template <class T, class... Spans>
  static WF_TARGET void backward(const Solo& /*team*/, const int* sizes, Spans... spans) {
    Solver<Method>::template backward<T>(Function{}, sizes, spans...);
  }
};

// Serves `blocks::Calls::forward_in_parts`. Each part takes its own steps, and leaves NaNs if it fails.
template <class Method, class Function>
struct SolverInParts {
  static constexpr int parts = Function::parts;

  template <class T, class Span>
  static WF_TARGET void forward(int part, const int* sizes, Span arguments, Span results, Span scratch) {
    for (int r = 0; r < sizes[field::results]; ++r)
      scratch[r * parts + part] = math::splat<T>(math::not_a_number());
    Solver<Method>::template forward<T>(Function{{}, part}, sizes, arguments, results, scratch);
  }
};

}  // namespace warpfrog::solvers
