// Builds a block node from a method of kernels/solvers and the body that the method runs.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "kernels/solvers/function.hpp"
#include "models/graph/block.hpp"
#include "models/graph/blocks/callback.hpp"

namespace warpfrog {

template <class T>
struct solvers::Local<T, int> {
  std::vector<T> data;

  explicit Local(int size) : data(size) {}
  operator T*() { return data.data(); }  // NOLINT(google-explicit-constructor)
};

// An observer is called after each evaluation of a solver's function on known numbers.
using SolverObserver = std::function<void(std::vector<Real> arguments, bool failed)>;

// Takes the place of solvers::CompiledFunction when a solver runs on known numbers.
struct InterpretedFunction {
  int inputs, outputs, values, variables, parameters, captured, width;
  const Graph* body = nullptr;
  SolverObserver observer = {};

  void evaluate(const double* in, double* out) const;

  bool is_zero(int output) const { return body->outputs()[output].is_literal(0); }

  template <class Step>
  static void repeat(int count, Step step) {
    for (int i = 0; i < count; ++i) step(i);
  }

  template <class Step>
  void across(Step step) const {
    repeat(width, step);
  }
};

struct SolverCall {
  // The method's type in namespace solvers, and where it is defined.
  std::string_view method, header;
  // The solver's own arguments, and the indexes of those that get a tangent if they have a derivative.
  std::vector<Real> arguments;
  std::vector<int> followed = {};
  bool limit_is_unknown = false;
  int results = 0;
  // A guess at how often one call evaluates the body.
  double evaluations = 0;
  // How many extended vectors, and matrices as large as the Jacobian, the method keeps on its stack.
  int vectors = 0, matrices = 0;
  // Whether the method can solve for one tangent at a time.
  bool has_parts = false;
  // The observer is used only if the solver runs during tracing, on known numbers.
  SolverObserver observer = {};
};

using SolverRoutine = void (*)(const InterpretedFunction&, const int* sizes, Block::Numbers);

std::vector<Real> apply_solver(TracedCallback::Body body, const SolverCall& call, SolverRoutine forward,
                               SolverRoutine backward);

template <class Method>
std::vector<Real> apply_solver(TracedCallback::Body body, const SolverCall& call) {
  using Routine = solvers::Solver<Method>;
  return apply_solver(
      std::move(body), call,
      [](const InterpretedFunction& f, const int* sizes, Block::Numbers x) {
        Routine::template forward<double>(f, sizes, x.arguments, x.results, x.scratch);
      },
      [](const InterpretedFunction& f, const int* sizes, Block::Numbers x) {
        Routine::template backward<double>(f, sizes, x.arguments, x.results, x.scratch, x.result_adjoints,
                                           x.argument_adjoints);
      });
}

}  // namespace warpfrog
