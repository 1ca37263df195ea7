// The code of one loop, in pieces that a stage puts together.
#pragma once

#include <string>
#include <vector>

#include "models/codegen/layout.hpp"
#include "models/codegen/statements.hpp"

namespace warpfrog::codegen {

struct Pass {
  // `rows` handles the rows [begin, end), and runs any number of times between `before` and `after`.
  std::string before, rows, after;

  // In a batched kernel, the pass lies between these products, and `operands` prepares the first ones.
  std::string operands = {};
  std::vector<BatchedProduct> products_before = {}, products_after = {};
  std::string results = {};  // the code that reads the results of `products_after`

  bool is_empty() const { return rows.empty() && products_after.empty(); }
};

struct LoopCode {
  // A loop of terms does all its work in `forward`. `backward` is empty if there is nothing to do.
  Pass forward, backward;
  // Multiply-adds in both passes: for all rows, and for one row on the critical path.
  double work = 0, row_work = 0;
  double single_work = 0;
};

struct Context {
  const plan::Plan& plan;
  Sharing sharing;
  bool with_gradient;
  Precision precision;
  Layout layout{plan};
  Headers headers = {};
  // The definitions of the types that the generated function uses.
  std::string definitions = {};
  DenseWork dense = {};
  bool prints = false;

  bool needs_backward(const plan::Loop& loop) const;
};

LoopCode emit_cones(Context& context, const plan::Stage& stage, int loop);
LoopCode emit_sums(Context& context, const plan::Stage& stage, int loop);

// Returns the statements with which one row notes the requirements in `holds` that fail, and its prints.
std::string emit_checks(Context& context, const Graph& body, Real holds, const std::string& prefix,
                        Statements& statements, Pass& pass);

// The first value slot and the first adjoint slot of a product's rows [begin, end).
struct ProductSlots {
  int first_value, first_adjoint;
  bool needs_backward;
};

// Emits the product that `column` describes, plus an offset for each row.
LoopCode emit_product(Context& context, const plan::Column& column, std::vector<double> offsets,
                      ProductSlots slots);
LoopCode emit_blocks(Context& context, int loop);

}  // namespace warpfrog::codegen
