// A normaliser belongs to the likelihood although it reads no observation: the tail of a truncation, or
// `-N * log(sigma)` beside a formula. It is found by the parameters that it shares with observations, and by
// a weight that counts them.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "models/graph/operations.hpp"
#include "models/stan/observed/normalisers.hpp"

namespace warpfrog::stan {
namespace {

namespace op = operations;

// Priors have weights such as 1/2, 1 and 2, so a count below this cannot be told from them.
constexpr double fewest_counted = 3;
// The search for a term's subject visits at most this many nodes, nearest first.
constexpr std::size_t most_searched = 256;

// The known number that multiplies a product, as 100 does in `100 * shape * log(rate)`.
double scale_of(const LabelledTrace& trace, Real x, int depth = 4) {
  if (x.is_known()) return x.value();
  const Primitive* primitive = trace.primitive(x);
  if (depth == 0 || (primitive != &op::multiply && primitive != &op::divide && primitive != &op::negate))
    return 1;
  const std::vector<Real> operands = trace.operands(x);
  const double first = scale_of(trace, operands[0], depth - 1);
  if (primitive == &op::negate) return -first;
  const double second = scale_of(trace, operands[1], depth - 1);
  return primitive == &op::multiply ? first * second : first / second;
}

// Shares out the leftovers other than the tails of an observation's own law.
class NormaliserMatcher {
 public:
  NormaliserMatcher(const LabelledTrace& trace, Sharing& sharing) : trace_(trace), sharing_(sharing) {}

  std::vector<Leftover> run(const std::vector<Leftover>& leftovers) {
    list_readers(leftovers);
    for (const Leftover& leftover : leftovers) split(leftover);
    std::vector<std::vector<Share>> examples;
    for (const Bundle& bundle : bundles_)
      examples.push_back({{bundle.parts[0].share.value, bundle.parts[0].share.weight}});
    const std::vector<std::vector<double>> values =
        examples.empty() ? std::vector<std::vector<double>>() : probe(trace_, examples);
    for (std::size_t k = 0; k < bundles_.size(); ++k) {
      // Dividing by a probability never lowers the density.
      match(bundles_[k], std::ranges::none_of(values, [k](const auto& at) { return at[k] < 0; }));
    }
    return std::move(rest_);
  }

 private:
  // The parts from one place in the program that are about the same observations.
  struct Bundle {
    Real subject;
    std::vector<Leftover> parts;
  };

  template <class Visit>
  void search(std::vector<Real> queue, std::size_t most, Visit visit) {
    ++search_count_;
    for (std::size_t next = 0; next < queue.size() && most > 0; ++next) {
      const Real x = queue[next];
      if (!trace_.reach(x).varies || std::exchange(searched_[x.id()], search_count_) == search_count_)
        continue;
      --most;
      visit(x);
      const std::span<const Real> operands = trace_.graph().operands(x.id());
      queue.insert(queue.end(), operands.begin(),
                   operands.begin() + static_cast<std::ptrdiff_t>(std::min(operands.size(), most)));
    }
  }

  void list_readers(const std::vector<Leftover>& leftovers) {
    std::vector<Real> starts;
    for (const Leftover& leftover : leftovers) starts.push_back(leftover.share.value);
    search(starts, trace_.graph().size(), [&](Real x) { readers_[trace_.reach(x).hash]; });
    for (std::size_t k = 0; k < sharing_.groups.size() && !readers_.empty(); ++k) {
      starts.clear();
      for (const Share& share : sharing_.groups[k].shares) starts.push_back(share.value);
      search(starts, most_searched, [&](Real x) {
        const auto found = readers_.find(trace_.reach(x).hash);
        if (found != readers_.end() && (found->second.empty() || found->second.back() != k))
          found->second.push_back(k);
      });
    }
  }

  const std::vector<std::size_t>& readers_of(Real x) { return readers_[trace_.reach(x).hash]; }

  void split(Leftover leftover) {
    std::unordered_set<NodeId> opened;
    const auto goes_into = [&](Real x) {
      return trace_.reach(x).varies && readers_of(x).empty() && opened.insert(x.id()).second;
    };
    const Share whole = leftover.share;
    for (const Summand& part : summands(trace_, {whole.value, whole.weight}, goes_into)) {
      leftover.share.value = part.value;
      leftover.share.weight = part.weight;
      // The part's subject is the node that it shares with the fewest observations.
      std::optional<Real> subject;
      search({part.value}, most_searched, [&](Real x) {
        if (!readers_of(x).empty() && (!subject || readers_of(x).size() < readers_of(*subject).size()))
          subject = x;
      });
      const Reach own = trace_.reach(part.value);
      const Factor* factor = trace_.factor(part.value);
      if (!subject || own.reads_summary || !whole.condition.is_known() ||
          (factor != nullptr && !factor->is_tail())) {
        rest_.push_back(leftover);
        continue;
      }
      const std::tuple key(whole.site, trace_.graph().node(part.value.id()).site,
                           trace_.reach(*subject).hash);
      const auto [entry, is_new] = bundle_of_.try_emplace(key, bundles_.size());
      if (is_new) bundles_.push_back({*subject});
      bundles_[entry->second].parts.push_back(leftover);
    }
  }

  // Whether the group has a distribution of its untransformed numbers, which can lack only a truncation.
  bool is_complete(const Group& group) const {
    return std::ranges::any_of(group.shares, [&](const Share& share) {
      const Factor* factor = trace_.factor(share.value);
      if (factor == nullptr || factor->form != Factor::Form::density)
        return trace_.reach(share.value).has_factor;
      return !trace_.reaches().of(factor->arguments[0]).varies && !trace_.reach(share.value).has_loose;
    });
  }

  void match(Bundle& bundle, bool may_truncate) {
    std::vector<WeightedRow> rows;
    bool are_complete = true;
    for (const std::size_t k : readers_of(bundle.subject)) {
      Group& group = sharing_.groups[k];
      const Share& first = group.shares[0];
      rows.push_back({&group.shares, first.value,
                      trace_.factor(first.value) != nullptr ? std::abs(first.weight.value()) : 1});
      are_complete &= is_complete(group);
    }
    double count = 0;
    for (const Leftover& part : bundle.parts)
      count += std::abs(part.share.weight.value() * scale_of(trace_, part.share.value));
    const double wanted = total_weight(rows);
    // A truncation is a negative weight times a value that is never positive, not a weighted square.
    const Share& example = bundle.parts[0].share;
    const bool divides = may_truncate && example.weight.value() * scale_of(trace_, example.value) < 0;
    // A variance or a precision enters with half the count.
    const bool counts_rows = wanted >= fewest_counted &&
                             (is_count(count, wanted) || (!are_complete && is_count(2 * count, wanted)));
    const bool may_normalise = divides || !are_complete;

    if (may_normalise && trace_.reach(bundle.subject).reads_data && bundle.parts.size() == rows.size()) {
      for (std::size_t k = 0; k < rows.size(); ++k) rows[k].shares->push_back(bundle.parts[k].share);
    } else if (may_normalise && counts_rows) {
      const bool is_each = bundle.parts.size() == rows.size();
      for (std::size_t k = 0; k < bundle.parts.size(); ++k)
        share_by_weight(bundle.parts[k].share, is_each ? std::span(rows).subspan(k, 1) : std::span(rows));
    } else {
      for (Leftover& part : bundle.parts) {
        part.is_suspect = counts_rows || (may_normalise && count >= fewest_counted);
        rest_.push_back(part);
      }
    }
  }

  const LabelledTrace& trace_;
  Sharing& sharing_;
  // For the hash of each node that a leftover reads, the observations that read such a node.
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> readers_;
  std::map<std::tuple<Site, Site, std::uint64_t>, std::size_t> bundle_of_;
  std::vector<Bundle> bundles_;
  std::vector<Leftover> rest_;
  std::vector<int> searched_ = std::vector<int>(trace_.graph().size());
  int search_count_ = 0;
};

}  // namespace

std::vector<Leftover> share_normalisers(const LabelledTrace& trace, std::vector<Leftover> leftovers,
                                        Sharing& sharing) {
  leftovers = share_truncations(trace, std::move(leftovers), sharing);
  return leftovers.empty() ? leftovers : NormaliserMatcher(trace, sharing).run(leftovers);
}

}  // namespace warpfrog::stan
