// Finds the owner of each summand of each term.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/support/option_text.hpp"
#include "models/stan/checked.hpp"
#include "models/stan/observed/data_flow.hpp"
#include "models/stan/observed/roles.hpp"
#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {
namespace {

class Sorter {
 public:
  Sorter(LabelledTrace& trace, const std::vector<std::string>& observed, bool is_named)
      : trace_(trace), is_named_(is_named) {
    if (!trace.model().has_program()) return;
    const Tree& tree = trace.model().program().checked().tree;
    plain_ = plain_increments(tree);
    about_observed_ = increments_about(tree, observed);
  }

  Sharing run() && {
    for (std::size_t k = 0; k < trace_.graph().terms().size(); ++k) {
      term_ = trace_.graph().terms()[k];
      const LabelledTrace::TermSource source = trace_.source_of_term(k);
      statement_ = source.statement;
      source.is_jacobian ? result_.jacobian.push_back(share_of({term_.value})) : sort_term();
    }
    const auto is_active = [&](const Share& share) { return trace_.reach(share.condition).truth() != false; };
    for (auto& [owner, group] : groups_) {
      // A program may skip a number that stands for a missing value.
      if (std::ranges::any_of(group.shares, is_active)) result_.groups.push_back(std::move(group));
    }
    count_censored();
    std::vector<Leftover> rest = share_normalisers(trace_, std::move(leftovers_), result_);
    if (trace_.follows_numbers()) add_jacobians(trace_, rest, result_);
    for (const Leftover& leftover : rest) settle(leftover);
    add_imputed_censoring(trace_, result_);
    return std::move(result_);
  }

 private:
  Share share_of(const Summand& part) const {
    return {part.value, part.weight, term_.condition, statement_, term_.site};
  }

  [[noreturn]] void doubt(std::string_view cause, bool names_would_help = true) const {
    const std::string remedy =
        !trace_.model().has_program() ? "Give a likelihood to `observe`, and a prior to `prior`"
        : names_would_help && !is_named_
            ? fmt::format("Name the observed variables with {}, or compute log_lik in generated quantities",
                          option_with("observed", "NAME"))
            : "Give each observation a statement or a call of an _lpdf function of its own, or compute "
              "log_lik in generated quantities";
    trace_.refuse(statement_,
                  fmt::format("cannot tell which observation this belongs to: {}.\n  {}", cause, remedy));
  }

  void sort_term() {
    const Reach whole = trace_.reach(term_.value);
    const Owner steered_by = trace_.reach(term_.condition).density;
    const std::vector<Summand> parts =
        summands_of_term(trace_, {term_.value, 1, std::max(steered_by, nobody)});
    // The first entry of a running sum stands next to one observation by accident. What belongs beside an
    // observation comes from a place in the program that other observations have parts from too.
    const auto site_of = [&](Real x) { return x.is_known() ? 0 : trace_.graph().node(x.id()).site; };
    std::map<Site, Owner> adopters;
    for (const Summand& part : parts) {
      if (whole.owner() != several || role_of(trace_, part) != Role::unknown) continue;
      Owner& adopter = adopters.try_emplace(site_of(part.value), nobody).first->second;
      adopter = join(adopter, part.context);
    }
    for (const Summand& part : parts) {
      const Reach own = trace_.reach(part.value);
      const Role role = role_of(trace_, part);
      const Owner owner = part.is_negative() ? own.density : own.owner();
      if (own.has_residual) {
        doubt(trace_.follows_numbers() ? "the left side joins data with imputed values, or summarises it"
                                       : "the left side is made of both data and parameters");
      }
      if (owner == several) doubt("several observations enter it in a way that is not a sum", false);
      if (owner != nobody && own.has_prior) doubt("it mixes an observation with a prior", false);
      if (role == Role::prior) {
        result_.prior.push_back(share_of(part));
      } else if (steered_by == nobody && is_censored_at_limit(part)) {
        at_limits_.push_back(share_of(part));
      } else if (role == Role::likelihood) {
        add(owner, part);
      } else if (part.context != nobody &&
                 (whole.owner() != several || adopters[site_of(part.value)] == several)) {
        add(part.context == steered_by ? owner_of_partner(part).value_or(steered_by) : part.context, part);
      } else {
        leftovers_.push_back({share_of(part), whole, whole.owner() != nobody || steered_by != nobody});
      }
    }
  }

  // A truncation under a condition on one observation may still belong to another observation.
  std::optional<Owner> owner_of_partner(const Summand& part) const {
    const Factor* factor = trace_.factor(part.value);
    const Owner owner =
        factor != nullptr && part.is_negative() ? trace_.reach(factor->partner).density : nobody;
    return owner >= 0 ? std::optional(owner) : std::nullopt;
  }

  // Whether the part is censored at a shared limit, as in `n_censored * normal_lccdf(limit | mu, sigma)`.
  bool is_censored_at_limit(const Summand& part) const {
    const Factor* factor = trace_.factor(part.value);
    const Reach own = trace_.reach(part.value);
    if (factor == nullptr || !factor->is_tail() || part.is_negative() || !own.varies) return false;
    if (own.tail >= 0) return trace_.provenance().source_of(own.tail).dims.empty();
    return own.has_loose && part.context == nobody;
  }

  // Each censored outcome is one observation. A tail at a literal may be a prior, unless it resembles them.
  void count_censored() {
    if (at_limits_.empty()) return;
    const Likeness observations(trace_);
    for (Share share : at_limits_) {
      const Reach own = trace_.reach(share.value);
      if (own.tail == nobody && !observations.are_like(*trace_.factor(share.value))) {
        leftovers_.push_back({share, own});
        continue;
      }
      const double weight = share.weight.value();
      const int count = weight == std::floor(weight) && weight < most_counted ? static_cast<int>(weight) : 1;
      if (count > 1) share.weight = 1;
      const std::vector<int> origins = own.tail >= 0 ? std::vector{own.tail} : std::vector<int>();
      result_.groups.insert(result_.groups.end(), count, {origins, {share}, true});
    }
  }

  // A leftover that normalises no observation is prior, unless there is a sign that it may be likelihood.
  void settle(const Leftover& leftover) {
    const Share& share = leftover.share;
    statement_ = share.statement;
    const Reach own = trace_.reach(share.value);
    const Factor* factor = trace_.factor(share.value);
    const bool truncates = factor != nullptr && factor->is_tail() && share.weight.value() < 0;
    if (!own.varies && trace_.reach(share.condition).density == nobody &&
        (own.reads_summary || leftover.is_beside_observations)) {
      return result_.constants.push_back(share);
    }
    if (leftover.is_beside_observations)
      doubt("the sum has many observations, and a part that stands apart from them", false);
    if (truncates && own.varies && !leftover.whole.has_prior)
      doubt("it looks like a truncation, but does not pair up with distributions of the same parameters",
            false);
    if (leftover.is_suspect) {
      doubt(
          "it looks like a normaliser of the likelihood, but does not pair up with the observations. A "
          "prior is known as one when it is an _lpdf function of a parameter",
          false);
    }
    result_.prior.push_back(share);
    if ((leftover.whole.has_prior && (!own.varies || truncates)) ||
        (!own.varies && (factor != nullptr || share.value.is_literal())) || !trace_.model().has_program()) {
      return;
    }
    if (!is_named_) {
      if (own.has_loose) doubt("the left side is a literal or a computed number, not an element of data");
      if (!plain_.contains(statement_)) doubt("it reads data or runs many times, but has no distribution");
    } else if (!trace_.follows_numbers() && (own.has_loose || !plain_.contains(statement_))) {
      doubt("it may read an observation");
    } else if (own.varies &&
               (own.reads_summary || (!leftover.whole.has_prior && about_observed_.contains(statement_)))) {
      // A sufficient statistic is likelihood, though it reads no row.
      doubt(
          "it depends on the observed data or its length, but reads no observation. A prior is known as "
          "one when it is an _lpdf function of a parameter",
          false);
    }
  }

  void add(Owner owner, const Summand& part) {
    Group& group = groups_[owner];
    const Factor* factor = trace_.factor(part.value);
    if (factor != nullptr && !part.is_negative()) {
      const auto repeats = [&](const Share& share) {
        const Factor* earlier = trace_.factor(share.value);
        return earlier != nullptr && earlier->site == factor->site && share.weight.value() >= 0;
      };
      if (trace_.reach(part.value).owner() == owner && std::ranges::any_of(group.shares, repeats)) {
        doubt("one number of the data stands for several observations", false);
      }
    }
    const Factor* density = leading_density(part.value, owner);
    const std::vector<int> origins =
        density != nullptr ? trace_.origins_read(density->arguments[0]) : std::vector{owner};
    if (group.origins.empty()) claim(owner, group, origins);
    if (density != nullptr && origins != group.origins) refuse_overlap();
    group.shares.push_back(share_of(part));
  }

  void claim(Owner owner, Group& group, const std::vector<int>& origins) {
    group.origins = origins;
    for (const int origin : origins) {
      if (owners_.emplace(origin, owner).first->second != owner) refuse_overlap();
    }
  }

  [[noreturn]] void refuse_overlap() const {
    doubt("its outcome overlaps that of another distribution", false);
  }

  // The first distribution in `x` that has the owner's numbers on its left.
  const Factor* leading_density(Real x, Owner owner) const {
    const auto leads = [&](Real y) { return trace_.reach(y).density == owner && trace_.reach(y).has_factor; };
    while (leads(x)) {
      const Factor* factor = trace_.factor(x);
      if (factor != nullptr && factor->form == Factor::Form::density) {
        return trace_.reach(x).has_loose ? nullptr : factor;
      }
      const std::span<const Real> operands = trace_.graph().operands(x.id());
      const auto next = std::ranges::find_if(operands, leads);
      if (next == operands.end()) break;
      x = *next;
    }
    return nullptr;
  }

  // Each counted observation costs a row of results, so a larger count stays one weighted observation.
  static constexpr double most_counted = 1e6;

  LabelledTrace& trace_;
  bool is_named_;
  std::set<const Statement*> plain_, about_observed_;
  Sharing result_;
  std::map<Owner, Group> groups_;
  std::unordered_map<int, Owner> owners_;
  std::vector<Leftover> leftovers_;
  std::vector<Share> at_limits_;
  Graph::Term term_{};
  const Statement* statement_ = nullptr;
};

}  // namespace

Sharing share_out(LabelledTrace& trace, const std::vector<std::string>& observed, bool is_named) {
  return Sorter(trace, observed, is_named).run();
}

}  // namespace warpfrog::stan
