// Gives each part of the log density that sampling compiles its role, and each prior its distribution.
#pragma once

#include "models/stan/observed/summands.hpp"

namespace warpfrog::stan {

// A part is unknown where no distribution says what it is about, as in a formula written out, or where it
// joins data and parameters on the left. An Attribution may yet place it, by following single rows.
enum class Role { jacobian, prior, likelihood, unknown };

// The role that the distributions within a part give it. A tail that is subtracted gives none.
Role role_of(const LabelledTrace& trace, const Summand& part);

class Roles {
 public:
  struct Term {
    Share share;
    Role role;
    // The family, the arguments and the truncation of a prior that is one distribution. Otherwise null.
    const Factor* distribution;
  };

  // The graph equals `model.trace_log_density(min_array_rows)` node for node, unless it has `constants`
  // as further inputs. The model must outlive this.
  explicit Roles(const Model& model, int min_array_rows = 10000, int constants = 0);

  const LabelledTrace& trace() const { return trace_; }
  // The terms add up to the log density.
  const std::vector<Term>& terms() const { return terms_; }

  // Returns the rows of the unconditional, unweighted priors. This expands their arguments' array nodes.
  std::vector<Factor> prior_rows();

 private:
  LabelledTrace trace_;
  std::vector<Term> terms_;
};

}  // namespace warpfrog::stan
