// Recognises the calls that give the probability of an outcome, and cuts vectorised ones into rows.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

struct DensityCall {
  enum class Form { density, lower_tail, upper_tail };

  // Which arguments have a part for each row.
  enum class Rows { none, elements, outcomes, ordinal, vectors };

  Form form;
  // The family of one row, so "normal" for `normal_id_glm_lpdf` too.
  std::string family;
  Callee callee;
  Rows rows;
  const Expression* call;
  bool is_regression;

  // A C++ function may give a likelihood of its own, which has no callee at all.
  bool is_users() const { return callee.builtin == nullptr; }
};

// Returns nothing if `call` is not a density or a tail. `text` is the program's source.
std::optional<DensityCall> as_density_call(const Expression& call, std::string_view text);

// Recognises a density by the function's name alone, and leaves `call` null.
std::optional<DensityCall> as_density_call(std::string_view name, Callee callee);

// The arguments of each row, for `density.callee`. A user's function is one row, whatever its outcome.
std::vector<std::vector<Value>> split_rows(const DensityCall& density, std::span<const Value> arguments);

// The user's function of this name that takes these arguments, or else the built-in one, or neither. `tree`
// is null for a C++ model.
Callee find_callee(const Tree* tree, const std::string& name, std::span<const Value> arguments);

}  // namespace warpfrog::stan
