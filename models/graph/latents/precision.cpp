#include "models/graph/latents/precision.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace warpfrog::latents {
namespace {

// Rows of crossed or nested groups are no wider, and rows of a design matrix seldom as narrow.
constexpr std::ptrdiff_t widest_tight_row = 6;

// A seasonal effect is tied to those of the past year.
constexpr std::ptrdiff_t widest_tight_prior = 13;

// One form makes a dense block of its latents, and no budget pays for a larger one.
constexpr std::ptrdiff_t widest_form = 300;

}  // namespace

Precision::Precision(const Quadratic& quadratic, int inputs, Looseness looseness)
    : quadratic_(quadratic), effects_{{absent, absent}}, is_crowded_(inputs) {
  std::map<std::pair<NodeId, Symbol>, int> index_of{{{absent, absent}, 0}};
  std::vector<bool> is_row(quadratic.forms.size());
  for (const Factor& factor : quadratic.factors)
    is_row[factor.left] = is_row[factor.left] || factor.fitted != absent;
  for (const Form& form : quadratic.forms) {
    const bool has_constant = !form.empty() && form[0].latent == absent && form[0].symbol == absent;
    const bool is_data = has_constant || is_row[forms_.size()];
    const std::ptrdiff_t width = count_latents(form);
    is_loose_.push_back(looseness == Looseness::rows_and_wide_priors
                            ? width > (is_data ? 1 : widest_tight_prior)
                            : looseness == Looseness::wide_rows && is_data && width > widest_tight_row);
    std::vector<Term>& terms = forms_.emplace_back();
    for (const Monomial& monomial : form) {
      const auto [entry, is_new] = index_of.try_emplace({monomial.latent, monomial.symbol}, effects_.size());
      if (is_new) effects_.push_back({monomial.latent, monomial.symbol});
      ++effects_[entry->second].uses;
      terms.push_back({entry->second, monomial.number});
    }
  }
  for (int k = 0; k < std::ssize(quadratic.factors); ++k) {
    const Factor& factor = quadratic.factors[k];
    add_uses(k, factor.left, factor.right, factor.left == factor.right ? 2 : 1);
    if (factor.left != factor.right) add_uses(k, factor.right, factor.left, 1);
  }
  std::ranges::stable_sort(uses_, {}, [](const Use& use) { return std::pair(use.weight, use.effect); });
  for (const Use& use : uses_) {
    needs_means_ = needs_means_ || is_loose_[use.other_form];
    work_ += is_loose_[use.other_form] ? 10 : static_cast<double>(forms_[use.other_form].size());
  }
}

void Precision::add_uses(int factor, int form, int other_form, double times) {
  const bool is_too_wide =
      !is_loose_[other_form] && count_latents(quadratic_.forms[other_form]) > widest_form;
  for (const Term& term : forms_[form]) {
    const NodeId latent = effects_[term.effect].latent;
    if (latent == absent) continue;
    if (is_too_wide) {
      is_crowded_[latent] = true;
    } else {
      uses_.push_back(
          {quadratic_.factors[factor].weight, term.effect, factor, other_form, times * term.number});
    }
  }
}

// The derivative by each effect is a form, which is gathered in a dense row (Gustavson 1978).
void Precision::visit(std::span<const double> sites, std::span<const double> means,
                      const std::function<void(const Summand&)>& take) const {
  const auto latent_of = [&](const Term& term) { return effects_[term.effect].latent; };
  std::vector<double> form_means(forms_.size());
  for (std::size_t k = 0; k < forms_.size(); ++k) {
    for (const Term& term : forms_[k])
      form_means[k] += is_loose_[k] && latent_of(term) != absent ? term.number * means[term.effect] : 0;
  }
  std::vector<double> row(effects_.size());
  std::vector<char> is_touched(effects_.size());
  std::vector<int> touched;
  const auto add = [&](int effect, double number) {
    if (std::exchange(is_touched[effect], 1) == 0) touched.push_back(effect);
    row[effect] += number;
  };

  for (auto use = uses_.begin(); use != uses_.end(); ++use) {
    const Factor& factor = quadratic_.factors[use->factor];
    const double number = use->number * factor.number * (factor.fitted == absent ? 1 : sites[factor.fitted]);
    const NodeId latent = effects_[use->effect].latent;
    const std::vector<Term>& other = forms_[use->other_form];
    const NodeId last = is_loose_[use->other_form] ? absent : latent;
    for (auto term = other.begin(); term != other.end() && latent_of(*term) <= last; ++term)
      add(term->effect, number * term->number);
    if (is_loose_[use->other_form]) {
      add(0, number * form_means[use->other_form]);
      for (const Term& term : std::span(std::ranges::lower_bound(other, latent, {}, latent_of),
                                        std::ranges::upper_bound(other, latent, {}, latent_of))) {
        add(term.effect, number * term.number);
        add(0, -number * term.number * means[term.effect]);
      }
    }
    if (use + 1 != uses_.end() && use[1].weight == use->weight && use[1].effect == use->effect) continue;
    std::ranges::sort(touched);
    for (const int effect : touched) {
      take(
          {use->weight, use->effect, effect, effects_[effect].latent == absent ? row[effect] : -row[effect]});
      row[effect] = 0;
      is_touched[effect] = 0;
    }
    touched.clear();
  }
}

Couplings Precision::couplings(std::size_t site_numbers) const {
  Couplings couplings(is_crowded_.size());
  visit(std::vector<double>(site_numbers), std::vector<double>(effects_.size()), [&](const Summand& summand) {
    const NodeId i = effects_[summand.row].latent, j = effects_[summand.column].latent;
    if (j == absent || i == j) return;
    couplings[i].push_back(j);
    couplings[j].push_back(i);
  });
  for (std::vector<int>& others : couplings) {
    std::ranges::sort(others);
    others.erase(std::unique(others.begin(), others.end()), others.end());
  }
  return couplings;
}

}  // namespace warpfrog::latents
