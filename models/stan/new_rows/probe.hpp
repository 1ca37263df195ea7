// Learns what a built-in function does to rows, by calling it on a few made-up ones.
#pragma once

#include <span>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

// How the rows reach one operand.
struct RowOperand {
  // A bit for each dimension that runs over the rows.
  unsigned dims = 0;
  // The operand is the number of rows.
  bool is_size = false;

  bool operator==(const RowOperand&) const = default;
};

struct RowEffect {
  enum class Kind {
    // The function does not take such operands.
    refused,
    // Each row of the result comes from its own row.
    per_row,
    // Each row of the result comes from its own row and those before it.
    in_order,
    mixing,
    // The result has no rows.
    reduction,
    // The result is an integer that grows with the rows, as a sum does.
    count,
    // The result is the number of rows, whatever they hold.
    size,
    // The result is the same for any rows.
    none,
  };

  Kind kind = Kind::refused;
  // The dimensions of the result that run over the rows.
  unsigned dims = 0;
};

// Probes `call`. For a distribution or an RNG, it tests only whether operands of these sizes are accepted.
RowEffect probe(const Expression& call, std::span<const RowOperand> operands);

// A function of new rows X, fitted rows F and a matrix F * B, which gives X * B. It throws UserError if there
// is no such B. The Q of a QR decomposition and the U of a singular value decomposition are such matrices.
const Implementation& linear_extension();

}  // namespace warpfrog::stan
