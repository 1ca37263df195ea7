// `log(y) ~ normal(mu, sigma)` gives the density of log(y). That of y has the transform's slope as a factor,
// which sampling may leave out as long as no parameter changes it, but a score may not.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/graph/operations.hpp"
#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {
namespace {

bool agree(double a, double b) { return std::abs(a - b) <= 1e-8 * (1 + std::abs(a) + std::abs(b)); }

// Differentiates nodes with respect to one observed number. The results are nodes of the trace.
class Slope {
 public:
  Slope(const LabelledTrace& trace, int origin) : trace_(trace), origin_(origin) {}

  Real of(Real x) {
    if (!trace_.reach(x).may_read(origin_)) return 0;
    if (trace_.origin_of(x) == origin_) return 1;
    if (const auto found = slopes_.find(x.id()); found != slopes_.end()) return found->second;
    const Primitive& primitive = *trace_.primitive(x);
    const std::vector<Real> operands = trace_.operands(x);
    Real slope = 0;
    for (int i = 0; primitive.partial != nullptr && i < std::ssize(operands); ++i) {
      const Real inner = of(operands[i]);
      if (!inner.is_literal(0)) slope += times_or_zero(primitive.partial(i, operands.data(), x), inner);
    }
    return slopes_[x.id()] = slope;
  }

 private:
  const LabelledTrace& trace_;
  int origin_;
  std::unordered_map<NodeId, Real> slopes_;
};

// The continuous densities of one observation, on the branches that its data takes.
class Densities {
 public:
  Densities(const LabelledTrace& trace, const Group& group) : trace_(trace) {
    for (const Share& share : group.shares) {
      if (trace.reach(share.condition).truth() != false) visit({share.value, share.weight}, share, false);
    }
  }

  struct Found {
    const Factor* row;
    double weight;
    const Statement* statement;
  };
  std::vector<Found> rows, tails;
  // The terms that are added beside the densities, other than tails.
  std::vector<Share> rest;
  // A component of a mixture has a term of its own that reads the observation.
  bool has_inner_jacobian = false;

 private:
  void visit(const Summand& whole, Share share, bool is_inner) {
    for (const Summand& part : summands(trace_, whole)) {
      const Reach own = trace_.reach(part.value);
      const Factor* factor = trace_.factor(part.value);
      if (trace_.primitive(part.value) == &operations::select && own.has_factor) {
        const std::vector<Real> x = trace_.operands(part.value);
        const std::optional<bool> truth = trace_.reach(x[0]).truth();
        if (truth != false) visit({x[1], part.weight}, share, is_inner || !truth);
        if (truth != true) visit({x[2], part.weight}, share, is_inner || !truth);
      } else if (factor != nullptr && factor->form == Factor::Form::mixture) {
        for (const Real component : factor->arguments[0].elements())
          visit({component, part.weight}, share, true);
      } else if (factor != nullptr && factor->is_tail()) {
        if (!part.is_negative() && own.tail >= 0) tails.push_back({factor, 0, share.statement});
      } else if (factor != nullptr && own.density >= 0 && !own.has_loose) {
        visit_density(part, *factor, share, is_inner);
      } else if (is_inner) {
        has_inner_jacobian |= own.reads > 0;
      } else {
        rest.push_back({part.value, part.weight, share.condition});
      }
    }
  }

  // A user's density is trusted to be a density of its outcome, unless it only calls another density.
  void visit_density(const Summand& part, const Factor& row, const Share& share, bool is_inner) {
    const Real body = trace_.inside(part.value);
    if (row.density->is_users() && trace_.factor(body) != nullptr)
      return visit({body, part.weight}, share, is_inner);
    if (row.arguments[0].kind() != Kind::integer)
      rows.push_back({&row, part.weight.value(), share.statement});
  }

  const LabelledTrace& trace_;
};

class Corrector {
 public:
  Corrector(LabelledTrace& trace, Sharing& sharing) : trace_(trace), sharing_(sharing) {}

  void run(std::vector<Leftover>& leftovers) {
    for (Group& group : sharing_.groups) list(group);
    if (entries_.empty()) return;
    // A Jacobian that is written for all rows at once, as `(lambda - 1) * sum(log(y))` is.
    const auto is_total = [&](const Leftover& leftover) {
      return trace_.reach(leftover.share.value).reads_summary && trace_.reach(leftover.share.value).varies;
    };
    sums_.emplace_back();
    for (const Leftover& leftover : leftovers) {
      if (is_total(leftover)) sums_.back().push_back(leftover.share);
    }
    values_ = probe(trace_, sums_);
    const bool has_total = !sums_.back().empty() && take_total();
    if (has_total) std::erase_if(leftovers, is_total);
    for (std::size_t k = 0; k < entries_.size(); ++k) correct(k, has_total);
  }

 private:
  struct Entry {
    Group* group;
    Share jacobian;
    // False if the data lacks the observation, so that there is nothing to score or to test.
    bool is_given;
  };
  // The sums that are probed for each entry.
  enum Sum { slope, jacobian, varying_rest, constant_rest, constant_reading_rest, sums_per_entry };

  double at(std::size_t point, std::size_t entry, Sum sum) const {
    return values_[point][entry * sums_per_entry + sum];
  }

  void list(Group& group) {
    const Densities found(trace_, group);
    const std::vector<Densities::Found>& rows = found.rows.empty() ? found.tails : found.rows;
    const auto is_plain = [&](const Densities::Found& each) {
      return std::ranges::all_of(each.row->arguments[0].elements(), [&](Real x) {
        return trace_.origin_of(x) >= 0 || trace_.reach(x).reads == 0;
      });
    };
    if (std::ranges::all_of(rows, is_plain)) return;
    group.is_transformed = true;
    if (found.has_inner_jacobian) return;
    const Value& outcome = rows[0].row->arguments[0];
    for (const Densities::Found& each : rows) {
      if (trace_.reaches().of(each.row->arguments[0]).hash != trace_.reaches().of(outcome).hash)
        refuse(group, each.statement, "its distributions are of different transforms of it");
    }
    const Graph::Scope scope(trace_.graph());
    trace_.graph().set_site(rows[0].row->site);
    // Each element is paired with the last number that it reads, so the matrix of slopes is triangular.
    Real log_slope = 0, last_slope = 1;
    for (const Real x : outcome.elements()) {
      if (trace_.reach(x).reads == 0) continue;
      last_slope = Slope(trace_, trace_.reach(x).last_read).of(x);
      log_slope += log(abs(last_slope));
    }
    // A censored observation has a probability, which no transform changes.
    const Share share{found.rows.empty() ? Real(0) : log_slope, Real::data(rows[0].weight), 1,
                      rows[0].statement, rows[0].row->site};
    entries_.push_back({&group, share, !trace_.reaches().of(outcome).lacks_data});
    const std::size_t first = sums_.size();
    sums_.resize(first + sums_per_entry);
    sums_[first + slope] = {{last_slope}};
    sums_[first + jacobian] = {share};
    for (const Share& each : found.rest) {
      const Reach own = trace_.reach(each.value);
      sums_[first + (own.varies ? varying_rest : constant_rest)].push_back(each);
      if (!own.varies && own.reads > 0) sums_[first + constant_reading_rest].push_back(each);
    }
  }

  // Returns the value of `difference`, if it is the same at all the points where it is finite.
  template <class Difference>
  std::optional<double> constant(Difference difference) const {
    std::vector<double> finite;
    for (std::size_t point = 0; point < values_.size(); ++point) {
      if (const double x = difference(point); std::isfinite(x)) finite.push_back(x);
    }
    const bool is_same =
        finite.size() > 1 && std::ranges::all_of(finite, [&](double x) { return agree(x, finite[0]); });
    return is_same ? std::optional(finite[0]) : std::nullopt;
  }

  bool take_total() {
    if (!std::ranges::all_of(entries_, &Entry::is_given)) return true;
    const std::optional<double> excess = constant([&](std::size_t point) {
      double total = values_[point].back();
      for (std::size_t k = 0; k < entries_.size(); ++k)
        total += at(point, k, varying_rest) - at(point, k, jacobian);
      return total;
    });
    if (excess) sharing_.constants.push_back({Real::data(*excess)});
    return excess.has_value();
  }

  void correct(std::size_t k, bool has_total) {
    const auto& [group, share, is_given] = entries_[k];
    group->has_varying_jacobian = trace_.reach(share.value).varies;
    if (!is_given) return;
    group->is_decreasing = at(0, k, slope) < 0;
    if (share.value.is_literal(0)) return;
    // `square(y)` and `abs(y)` hide the sign of y, which shows in slopes of both signs.
    const auto [direction, is_first] = directions_.try_emplace(share.site, group->is_decreasing);
    if (at(0, k, slope) == 0 || (direction->second != group->is_decreasing && !group->has_varying_jacobian))
      refuse(*group, share.statement, "the left side is not a one-to-one function of it");
    if (has_total) {
      group->shares.push_back(share);
      for (Share written : sums_[k * sums_per_entry + varying_rest]) {
        written.weight = -written.weight;
        group->shares.push_back(written);
      }
      group->correction = -at(0, k, constant_reading_rest);
      return;
    }
    // A slope such as that of `y - mu` may read parameters, and still not change with them.
    std::optional<double> lacking = constant([&](std::size_t point) { return at(point, k, jacobian); });
    group->has_varying_jacobian = !lacking;
    if (!lacking)
      lacking =
          constant([&](std::size_t point) { return at(point, k, jacobian) - at(point, k, varying_rest); });
    if (!lacking) {
      refuse(
          *group, share.statement,
          trace_.reach(share.value).varies
              ? "the slope of the left side depends on parameters, and the program does not add its logarithm"
              : "the slope of the left side is not finite");
    }
    group->correction =
        agree(*lacking, at(0, k, constant_rest)) ? 0 : *lacking - at(0, k, constant_reading_rest);
  }

  [[noreturn]] void refuse(const Group& group, const Statement* statement, std::string_view cause) const {
    const std::string name =
        group.origins.empty() ? "an observation" : trace_.provenance().observation(group.origins).name;
    trace_.refuse(statement,
                  fmt::format("this is no density of {}: {}.\n  Put the observation itself on the left of "
                              "a distribution, or compute log_lik in generated quantities",
                              name, cause));
  }

  LabelledTrace& trace_;
  Sharing& sharing_;
  std::vector<Entry> entries_;
  std::vector<std::vector<Share>> sums_;
  std::vector<std::vector<double>> values_;
  std::map<Site, bool> directions_;
};

}  // namespace

void add_jacobians(LabelledTrace& trace, std::vector<Leftover>& leftovers, Sharing& sharing) {
  Corrector(trace, sharing).run(leftovers);
}

}  // namespace warpfrog::stan
