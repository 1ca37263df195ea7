// A node with many results, computed by a routine of kernels/blocks with its own derivative rule.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

// A routine is a type with these members, where `Span` is a T* or a view with `[]` and `+ int`:
//
//   template <class T, class Team, class Span>
//   static void forward(const Team&, const int* sizes, Span arguments, Span results, Span scratch);
//
//   template <class T, class Team, class Span>
//   static void backward(const Team&, const int* sizes, Span arguments, Span results, Span scratch,
//                        Span result_adjoints, Span argument_adjoints);
//
// The caller syncs before and after each. `backward` finds the scratch as `forward` left it, sets every
// argument adjoint, and may overwrite the result adjoints. A routine that fails gives NaN results.
struct Block {
  // The routine's type, in which {0}, {1} and so on stand for the types of `bodies`.
  std::string routine;
  // An optional cheaper routine for calls that need no `backward`.
  std::string value_routine = {};
  // An optional routine with which `parts` threads share the `forward` of a call that is not cooperative.
  std::string routine_in_parts = {};
  std::string_view header;
  // Each body is emitted as straight-line code, with its known numbers written out:
  //   struct Body {
  //     static constexpr int inputs, outputs;
  //     template <class T> static void evaluate(const T* inputs, T* outputs);
  //     static bool is_zero(int output);  // Whether it is a literal 0.
  //   };
  std::vector<Graph> bodies = {};
  std::vector<int> sizes = {};
  int results = 0;
  int scratch = 0;
  // The multiply-adds of one call, forward and backward together.
  double work = 0;
  double most_work = 0;  // the worst case, if `work` is only an estimate of the usual case
  double part_work = 0;  // the work of one part of `routine_in_parts`
  // Whether a team shares one call. If not, each of its threads takes whole calls, as a team of one.
  bool cooperative = true;

  // `forward` and `backward` run the routine on known numbers, in these arrays.
  struct Numbers {
    double *arguments, *results, *scratch, *result_adjoints, *argument_adjoints;
  };
  std::function<void(const Block&, Numbers)> forward = {}, backward = {};
};

// Returns known numbers if all arguments are known, and otherwise nodes of the current graph.
std::vector<Real> apply_block(Block block, std::span<const Real> arguments);

// Returns nodes for the adjoints of a block's arguments, given the adjoints of its results in `seeds`. These
// nodes cannot be differentiated again.
std::vector<Real> pull_back(const Block& block, std::span<const Real> arguments, std::span<const Real> seeds);

}  // namespace warpfrog
