#pragma once

#include "models/stan/model.hpp"
#include "models/stan/syntax/tree.hpp"

namespace warpfrog {

// The tree points into the source and into itself, so this never moves.
struct Program::Checked {
  explicit Checked(stan::Source text);
  Checked(const Checked&) = delete;
  Checked& operator=(const Checked&) = delete;

  stan::Source source;
  stan::Tree tree;
};

}  // namespace warpfrog
