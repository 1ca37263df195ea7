// Turns a traced graph into C++ source and the tables that it reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/tables.hpp"
#include "models/graph/graph.hpp"

namespace warpfrog {

// `Sharing` says who runs one chain's rows. Source for `team` works with a team of any size. Source for
// `solo` needs a team of one, which can add adjoints in place. `batched` is like `team`, but leaves dense
// products to its caller.
enum class Sharing { solo, team, batched };

// With `single`, long loops and dense products compute in floats where their data allows, and T must be
// double. Slots, solvers and the sum of the log density stay double.
enum class Precision { full, single };

// A data matrix times consecutive value slots or, going backward, its transpose times adjoint slots.
struct BatchedProduct {
  int matrix = 0;  // where its columns start in `Kernel::numbers`
  int rows = 0;
  int columns = 0;
  int operand_slot = 0;
  int result_slot = 0;
  bool adds = false;  // whether it adds to the result's slots, or overwrites them
  bool is_backward = false;
  int phase = 0;           // the product runs after this phase
  bool is_single = false;  // the matrix, the operands and the results are floats, two to a slot
};

// Totals over a model's dense products.
struct DenseWork {
  int products = 0;
  double entries = 0;
  double rows = 0;
};

// `source` includes only headers of kernels/, and defines one function in namespace warpfrog:
//
//   template <class T, class Team, class Memory>
//   T log_density(const Team& team, Tables tables, Memory value, Memory adjoint);
//
//   template <class T, class Team, class Memory>
//   T write_outputs(const Team& team, Tables tables, Memory value);
//
// T is double, or `math::Lanes` where WF_LANES is defined as the number of lanes. Memory is a T* or a
// view whose `operator[](int)` gives a T&. The caller puts the inputs in value[0, inputs) and syncs. The
// function leaves them there, needs no other memory set, and syncs before it returns.
//
// `log_density` leaves the gradient in adjoint[0, inputs). A result that is not finite rejects the point.
// `write_outputs` leaves output k in value[output_slots[k]], and returns NaN if a requirement failed.
// kernels/math/checks.hpp says how either result names the requirement, and tells of a `print`.
//
// A batched `log_density` takes a further argument, `int phase`. It is called for each phase in turn, with
// its `products` computed after it, and the last call gives the result.
struct Kernel {
  std::string source;
  std::vector<int> indexes;
  std::vector<double> numbers;
  std::vector<int> output_slots;
  int inputs = 0;
  int value_slots = 0;
  int adjoint_slots = 0;
  // Multiply-adds in one call, and how many of them lie on the longest path when every row has a thread.
  double work = 0;
  double serial_work = 0;
  // The inputs end with the integers, and then the constants of the chain. Neither has a gradient.
  int integers = 0;
  int constants = 0;
  double sweep_work = 0;   // the multiply-adds to update all integers; see sweep.hpp
  double single_work = 0;  // the part of `work` that is in single precision

  DenseWork dense = {};
  std::vector<BatchedProduct> products = {};

  int continuous() const { return inputs - integers - constants; }
  int phases() const { return products.empty() ? 1 : products.back().phase + 2; }
  Tables tables() const { return {indexes.data(), numbers.data()}; }
};

// If `with_gradient` is false, the function has no backward passes and gives a gradient of zeros.
Kernel emit_log_density(const Graph& graph, Sharing sharing, bool with_gradient = true,
                        Precision precision = Precision::full, int constants = 0);

// Emits `write_outputs` for a team of one, since there are always enough draws to fill a machine.
Kernel emit_outputs(const Graph& graph);

// Emits into namespace `warpfrog::space`, so that several kernels can share one source. The function is
// `log_density`, with a gradient by the first `continuous` inputs if that is set, or else `write_outputs`.
Kernel emit_part(const Graph& graph, Sharing sharing, std::optional<int> continuous,
                 const std::string& space);

}  // namespace warpfrog
