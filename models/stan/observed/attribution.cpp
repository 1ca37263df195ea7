#include "models/stan/observed/attribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/stan/checked.hpp"
#include "models/stan/observed/data_flow.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::string_view either_remedy =
    "Name the observed variables with --observed NAME, or compute log_lik in generated quantities";
constexpr std::string_view own_remedy =
    "Give each observation a statement or a call of an _lpdf function of its own, or compute log_lik in "
    "generated quantities";

void check_names(const Provenance& provenance, const std::vector<std::string>& observed) {
  std::vector<std::string_view> names;
  for (const Provenance::Source& source : provenance.sources()) names.emplace_back(source.name);
  for (const std::string& name : observed) {
    if (std::ranges::count(names, name) > 0) continue;
    throw UserError(
        fmt::format("--observed names '{}', which is not a variable of data or transformed data{}", name,
                    suggestion(name, names)));
  }
}

Real copy_share(Copier& copy, const Share& share) {
  const Real value = copy(share.value), condition = copy(share.condition);
  Graph::current()->set_site(share.site);
  return select(condition, share.weight * value, 0);
}

Real copy_total(Copier& copy, std::span<const Share> shares) {
  std::vector<Real> parts;
  for (const Share& share : shares) parts.push_back(copy_share(copy, share));
  return sum(parts);
}

}  // namespace

// Finds the owner of each summand of each term.
class Attribution::Sorter {
 public:
  Sorter(Attribution& result, const std::vector<std::string>& observed)
      : result_(result),
        trace_(result.trace()),
        plain_(plain_increments(result.model().program().checked().tree)),
        about_observed_(increments_about(result.model().program().checked().tree, observed)) {}

  void run() {
    for (std::size_t k = 0; k < trace_.graph().terms().size(); ++k) {
      term_ = trace_.graph().terms()[k];
      const LabelledTrace::TermSource source = trace_.source_of_term(k);
      statement_ = source.statement;
      source.is_jacobian ? result_.jacobian_.push_back(share_of({term_.value})) : sort_term();
    }
    for (auto& entry : groups_) result_.groups_.push_back(std::move(entry.second));
  }

 private:
  Share share_of(const Summand& part) const {
    return {part.value, part.weight, term_.condition, statement_, term_.site};
  }

  [[noreturn]] void doubt(std::string_view cause, bool names_would_help = true) const {
    result_.refuse(statement_,
                   fmt::format("cannot tell which observation this belongs to: {}.\n  {}", cause,
                               names_would_help && !trace_.has_nodes() ? either_remedy : own_remedy));
  }

  void sort_term() {
    const Owner steered_by = trace_.reach(term_.condition).density;
    adopters_ = nobody;
    for (const Summand& part : trace_.summands(term_.value, std::max(steered_by, nobody))) {
      const Owner owner = owner_of(part, steered_by);
      if (owner == nobody) {
        result_.prior_.push_back(share_of(part));
        continue;
      }
      add(owner, part);
    }
    // It happened to be added next to that one, as the first entry of a running sum is.
    if (adopters_ >= 0 && trace_.reach(term_.value).owner() == several) {
      doubt("the sum has many observations, and a part that stands apart from them", false);
    }
  }

  Owner owner_of(const Summand& part, Owner steered_by) {
    const Reach own = trace_.reach(part.value);
    const Owner owner = part.is_negative() ? own.density : own.owner();
    if (own.has_residual) doubt("the left side is made of both data and parameters");
    if (owner == several) doubt("several observations enter it in a way that is not a sum", false);
    if (owner != nobody && own.has_prior) doubt("it mixes an observation with a prior", false);
    if (owner != nobody || own.has_prior) return owner;

    const Factor* factor = trace_.factor(part.value);
    const bool normalises = factor != nullptr && factor->form != Factor::Form::density && part.is_negative();
    const std::optional<Owner> normalised = normalises ? take_partner(*factor, part.weight) : std::nullopt;
    if (part.context != nobody) {
      if (normalised != part.context) adopters_ = join(adopters_, part.context);
      return part.context;
    }
    if (normalised) return *normalised;
    const Reach whole = trace_.reach(term_.value);
    if (whole.owner() != nobody || steered_by != nobody) {
      doubt("the sum has many observations, and a part that stands apart from them", false);
    }
    const bool is_constant =
        part.value.is_known() || (factor != nullptr && trace_.inside(part.value).is_known());
    if (normalises && !is_constant && !whole.has_prior) {
      doubt("it looks like a truncation, but does not follow one distribution with the same parameters",
            false);
    }
    if ((whole.has_prior && (is_constant || normalises)) ||
        (is_constant && (factor != nullptr || part.value.is_literal()))) {
      return nobody;
    }
    if (trace_.has_nodes()) {
      // A Jacobian, a normalising constant or a sufficient statistic is likelihood, though it reads no row.
      if (!whole.has_prior && about_observed_.contains(statement_)) {
        doubt(
            "it depends on the observed data or its length, but reads no observation. A prior is known as "
            "one when it is an _lpdf function of a parameter",
            false);
      }
      return nobody;
    }
    if (own.has_loose) doubt("the left side is a literal or a computed number, not an element of data");
    if (!plain_.contains(statement_)) doubt("it reads data or runs many times, but has no distribution");
    return nobody;
  }

  // Whose row a subtracted tail normalises, if anyone's. An observation has one such tail, of weight 1.
  std::optional<Owner> take_partner(const Factor& tail, Real weight) const {
    if (tail.partner.is_known()) return {};
    const Reach partner = trace_.reach(tail.partner);
    if (partner.has_prior) return nobody;
    const bool is_row =
        trace_.factor(tail.partner)->form == Factor::Form::density || placed_.contains(tail.partner.id());
    if (!is_row || partner.owner() == nobody || weight.value() != -1) return {};
    return partner.owner();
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
      if (factor->form == Factor::Form::tail || factor->form == Factor::Form::interval)
        placed_.insert(part.value.id());
    }
    if (group.origins.empty()) claim(owner, group, part.value);
    const Factor* density = leading_density(part.value, owner);
    if (density != nullptr && trace_.origins_read(density->arguments[0]) != group.origins) refuse_overlap();
    group.shares.push_back(share_of(part));
  }

  void claim(Owner owner, Group& group, Real value) {
    const Factor* density = leading_density(value, owner);
    group.origins = density != nullptr ? trace_.origins_read(density->arguments[0]) : std::vector{owner};
    for (const int origin : group.origins) {
      if (owners_.emplace(origin, owner).first->second != owner) refuse_overlap();
    }
  }

  [[noreturn]] void refuse_overlap() const {
    doubt("its outcome overlaps that of another distribution", false);
  }

  // The first distribution in `x` that has the owner's numbers on its left.
  const Factor* leading_density(Real x, Owner owner) const {
    while (trace_.reach(x).density == owner && trace_.reach(x).has_factor) {
      const Factor* factor = trace_.factor(x);
      if (factor != nullptr && factor->form == Factor::Form::density) {
        return trace_.reach(x).has_loose ? nullptr : factor;
      }
      const std::span<const Real> operands = trace_.graph().operands(x.id());
      const auto next = std::ranges::find_if(operands, [&](Real operand) {
        return trace_.reach(operand).density == owner && trace_.reach(operand).has_factor;
      });
      if (next == operands.end()) break;
      x = *next;
    }
    return nullptr;
  }

  Attribution& result_;
  const LabelledTrace& trace_;
  std::set<const Statement*> plain_, about_observed_;
  std::map<Owner, Group> groups_;
  std::unordered_map<int, Owner> owners_;
  // The tails that are censored observations.
  std::set<NodeId> placed_;
  // Those in this term that were given a part only because it stands next to them.
  Owner adopters_ = nobody;
  Graph::Term term_{};
  const Statement* statement_ = nullptr;
};

Attribution::Attribution(const TaggedModel& tagged, const std::vector<std::string>& observed) {
  check_names(tagged.provenance, observed);
  const bool lacks_data = std::ranges::any_of(tagged.provenance.sources(), &Provenance::Source::is_missing);
  try {
    sort_terms(tagged, observed, lacks_data);
  } catch (const UserError&) {
    if (observed.empty() || lacks_data) throw;
    sort_terms(tagged, observed, true);
  }
  for (const Group& group : groups_) observations_.push_back(tagged.provenance.observation(group.origins));
  list_lines();
}

void Attribution::sort_terms(const TaggedModel& tagged, const std::vector<std::string>& observed,
                             bool as_nodes) {
  groups_.clear();
  prior_.clear();
  jacobian_.clear();
  trace_.reset();
  trace_ = std::make_unique<LabelledTrace>(tagged, observed, as_nodes);
  Sorter(*this, observed).run();
}

void Attribution::list_lines() {
  std::set<Place> places;
  for (const Group& group : groups_) {
    for (const Share& share : group.shares) {
      if (share.statement != nullptr) places.insert(share.statement->place);
    }
  }
  for (const Place place : places) {
    SourceLine line = line_at(model().program(), place);
    if (lines_.empty() || lines_.back() != line) lines_.push_back(std::move(line));
  }
}

std::vector<std::string> Attribution::observed_variables() const {
  std::vector<std::string> names;
  for (const Group& group : groups_) {
    for (const int origin : group.origins) {
      const std::string& name = trace_->tagged().provenance.source_of(origin).name;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

void Attribution::require_observations() const {
  if (observations_.empty()) {
    throw UserError("the model has no observations: no observed data stands on the left of a distribution");
  }
}

void Attribution::refuse(const Statement* statement, const std::string& cause) const {
  if (statement != nullptr) model().program().checked().source.fail(statement->place, cause);
  throw UserError("in a loop whose length depends on a parameter: " + cause);
}

Graph Attribution::log_likelihoods(std::size_t first, std::size_t count, bool guarded) const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(guarded);
  for (std::size_t k = first; k < first + count; ++k) graph.add_output(copy_total(copy, shares(k)));
  return graph;
}

Graph Attribution::prior_density() const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(true);
  for (const std::vector<Share>* shares : {&jacobian_, &prior_}) {
    for (const Share& share : *shares) graph.add_term(copy_share(copy, share));
  }
  for (const Real holds : trace_->graph().requirements()) graph.add_requirement(copy(holds));
  return graph;
}

Graph Attribution::density_parts() const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(true);
  Real holds = 1;
  for (const Real each : trace_->graph().requirements()) holds = holds && copy(each);
  std::vector<Real> likelihoods;
  for (const Group& group : groups_) likelihoods.push_back(copy_total(copy, group.shares));
  graph.add_output(select(holds, copy_total(copy, prior_), -HUGE_VAL));
  graph.add_output(sum(likelihoods));
  graph.add_output(copy_total(copy, jacobian_));
  return graph;
}

}  // namespace warpfrog::stan
