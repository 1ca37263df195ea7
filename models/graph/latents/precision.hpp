// Adds up the factors of a quadratic to `r'x - x'Qx / 2`, in the latents x.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/graph/latents/elimination.hpp"
#include "models/graph/latents/quadratic.hpp"

namespace warpfrog::latents {

// A latent or 1, times a symbol. In the non-centred form, it is what the centred one has as a parameter.
struct Effect {
  NodeId latent;
  Symbol symbol;
  int uses = 0;  // by forms
};

// number * weight * the symbols of both effects. It belongs to Q at their latents, or to r if `column` has
// none.
struct Summand {
  Symbol weight;
  int row, column;  // among the effects
  double number;
};

// Which forms are loose. A loose form couples nothing: each of its latents sees the others at their means.
enum class Looseness : std::uint8_t { none, wide_rows, rows_and_wide_priors };

class Precision {
 public:
  Precision(const Quadratic& quadratic, int inputs, Looseness looseness);

  const std::vector<Effect>& effects() const { return effects_; }

  // False for the latents of a prior that is too wide to factor.
  bool is_usable(int latent) const { return !is_crowded_[latent]; }

  // The multiply-adds of `visit`, and whether it reads the means.
  double work() const { return work_; }
  bool needs_means() const { return needs_means_; }

  // Gives the lower triangle of Q, and r. `means` is by effect. The summands that it visits do not depend on
  // the numbers in either table.
  void visit(std::span<const double> sites, std::span<const double> means,
             const std::function<void(const Summand&)>& take) const;

  Couplings couplings(std::size_t site_numbers) const;

 private:
  struct Term {
    int effect;
    double number;
  };

  // An effect of one side of a factor, which multiplies the form on the other.
  struct Use {
    Symbol weight;
    int effect;
    int factor, other_form;
    double number;
  };

  void add_uses(int factor, int form, int other_form, double times);

  const Quadratic& quadratic_;
  std::vector<Effect> effects_;
  std::vector<std::vector<Term>> forms_;
  std::vector<bool> is_loose_;  // by form
  std::vector<bool> is_crowded_;
  std::vector<Use> uses_;
  double work_ = 0;
  bool needs_means_ = false;
};

}  // namespace warpfrog::latents
