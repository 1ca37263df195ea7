// Finds the statements of one frame that its results need.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

using ExpressionTest = std::function<bool(const Expression&)>;

// Whether `test` holds of the expression or of any part of it.
bool any_part(const Expression& expression, const ExpressionTest& test);
bool any_part(const Statement& statement, const ExpressionTest& test);

// The analysis ignores the order of statements, so it errs towards keeping them.
class Liveness {
 public:
  // Whether a declaration or an assignment must run, even if nothing reads its variable.
  using IsRequired = std::function<bool(const Statement&)>;

  // `results` has a flag for each slot. Whatever adds to the log density, returns or rejects is a result too.
  Liveness(std::span<const std::vector<Statement>> blocks, std::vector<bool> results, IsRequired is_required);

  bool is_live(int slot) const { return live_[slot]; }
  void remove_dead(std::vector<Statement>& block) const;

 private:
  bool writes_live(const Expression& target) const;
  bool matters(const Statement& statement) const;
  void mark(const Expression& expression);
  void mark(const DeclaredType& type, bool with_bounds);
  void mark(const Statement& statement);
  bool sweep(Statement& statement) const;

  std::vector<bool> live_;
  IsRequired is_required_;
};

// Whether it calls a function that adds to the log density.
bool adds_terms(const Statement& statement);

// Finds what the log density needs in the frame that all the program's blocks share.
Liveness density_liveness(const Tree& tree);

}  // namespace warpfrog::stan
