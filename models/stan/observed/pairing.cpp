#include "models/stan/observed/pairing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/graph/evaluate.hpp"
#include "models/stan/definition.hpp"

namespace warpfrog::stan {
namespace {

// The scores of one element or observation at the two draws.
using Scores = std::array<double, 2>;

constexpr double score_tolerance = 1e-8;

bool is_same_score(double a, double b) {
  return std::abs(a - b) <= score_tolerance * (1 + std::abs(a) + std::abs(b));
}
bool are_same_scores(const Scores& a, const Scores& b) {
  return is_same_score(a[0], b[0]) && is_same_score(a[1], b[1]);
}

// The outcomes that a number was computed from.
struct OutcomesRead {
  int first = std::numeric_limits<int>::max(), last = -1;
};

class Pairer {
 public:
  Pairer(const TaggedModel& tagged, const Attribution* attribution, std::size_t first_output,
         std::span<const std::string> names)
      : tagged_(tagged),
        provenance_(tagged.provenance),
        attribution_(attribution),
        first_output_(first_output),
        names_(names),
        tape_(provenance_.tape()),
        declared_(names.size(), {std::nan(""), std::nan("")}),
        reads_(names.size()) {
    const std::vector<std::string> variables = attribution != nullptr
                                                   ? attribution->observed_variables()
                                                   : outcome_variables(tagged.model.program());
    for (const Provenance::Source& source : provenance_.sources()) {
      is_outcome_.push_back(std::ranges::count(variables, source.name) > 0);
      for (int i = 0; is_outcome_.back() && i < source.size; ++i)
        outcomes_.push_back(source.first_origin + i);
    }
  }

  std::vector<PairedElement> run(std::span<const std::vector<double>> points) {
    for (std::size_t draw = 0; draw < 2; ++draw) score(draw, points[draw]);
    std::vector<std::size_t> chosen = attribution_ != nullptr ? by_reads() : std::vector<std::size_t>();
    if (chosen.empty() && attribution_ != nullptr) chosen = by_scores();
    const bool reads_none =
        std::ranges::all_of(reads_, [](const OutcomesRead& read) { return read.last < 0; });
    if (chosen.empty() && reads_none && derived_.size() == names_.size()) chosen = in_order();
    std::vector<PairedElement> paired =
        chosen.empty() ? as_single_numbers(reads_none) : as_observations(chosen);
    return paired.empty() ? as_they_are() : paired;
  }

 private:
  void score(std::size_t draw, std::span<const double> point) {
    const std::vector<Real> elements = [&] {
      const Tape::Scope recording(draw == 0 ? &tape_ : nullptr);
      return tagged_.model.definition().known_outputs(point);
    }();
    for (int k = static_cast<int>(entries_.size()); k < tape_.size(); ++k) add_entry(k);
    for (std::size_t j = 0; j < names_.size() && first_output_ + j < elements.size(); ++j) {
      declared_[j][draw] = elements[first_output_ + j].value();
      if (draw == 0) reads_[j] = read_by(elements[first_output_ + j]);
    }
    if (attribution_ == nullptr) return;
    derived_.resize(attribution_->observations().size());
    const std::vector<double> values =
        evaluate(attribution_->log_likelihoods(0, derived_.size(), false), point).outputs;
    for (std::size_t k = 0; k < values.size(); ++k) derived_[k][draw] = values[k];
  }

  OutcomesRead read_by(Real x) const {
    const int origin = x.origin();
    if (origin < 0) return {};
    if (origin >= Tape::first_entry) return entries_[origin - Tape::first_entry];
    if (provenance_.is_filler(origin)) return {};
    if (is_outcome_[provenance_.source_index(origin)]) return {origin, origin};
    return read_by(provenance_.derivation(origin).value_or(0));
  }

  // An entry that reads a whole variable, as its mean does, does not say which observation is meant.
  void add_entry(int index) {
    OutcomesRead whole;
    for (const Real operand : tape_.entry(Tape::first_entry + index).operands) {
      const OutcomesRead part = read_by(operand);
      whole = {std::min(whole.first, part.first), std::max(whole.last, part.last)};
    }
    const Provenance::Source* source = whole.last < 0 ? nullptr : &provenance_.source_of(whole.last);
    const bool is_summary = source != nullptr && source->size >= 3 && whole.first == source->first_origin &&
                            whole.last == source->first_origin + source->size - 1;
    entries_.push_back(is_summary ? OutcomesRead{} : whole);
  }

  std::vector<std::size_t> in_order() const {
    std::vector<std::size_t> order(names_.size());
    std::iota(order.begin(), order.end(), 0);
    return order;
  }

  // The score of a transformed observation may lack its Jacobian.
  bool matches(std::size_t element, std::size_t observation) const {
    const Scores &own = declared_[element], &wanted = derived_[observation];
    return attribution_->group(observation).is_transformed
               ? is_same_score(own[0] - wanted[0], own[1] - wanted[1])
               : are_same_scores(own, wanted);
  }

  // `by_reads` and `by_scores` return an element for each observation, or nothing. An element is about the
  // last outcome that it reads, but the score of an imputed value in a series reads that outcome too.
  std::vector<std::size_t> by_reads() const {
    std::multimap<int, std::size_t> readers;
    for (std::size_t j = 0; j < names_.size(); ++j) readers.emplace(reads_[j].last, j);
    std::vector<std::size_t> chosen;
    for (std::size_t k = 0; k < derived_.size(); ++k) {
      const Group& group = attribution_->group(k);
      if (group.is_counted) return {};
      auto [first, past] = readers.equal_range(std::ranges::max(group.origins));
      if (std::distance(first, past) > 1 || group.origins.size() > 1)
        first = std::find_if(first, past, [&](const auto& reader) { return matches(reader.second, k); });
      if (first == past) return {};
      chosen.push_back(first->second);
    }
    return chosen;
  }

  // Matches by value, for outcomes that the tape does not see because they serve as indexes or conditions.
  std::vector<std::size_t> by_scores() const {
    std::multimap<double, std::size_t> unused;
    for (std::size_t j = 0; j < names_.size(); ++j) {
      if (std::isfinite(declared_[j][0] - declared_[j][1]))
        unused.emplace(declared_[j][0] - declared_[j][1], j);
    }
    std::vector<std::size_t> chosen;
    for (std::size_t k = 0; k < derived_.size(); ++k) {
      const double change = derived_[k][0] - derived_[k][1];
      const double slack = 4 * score_tolerance * (1 + std::abs(derived_[k][0]) + std::abs(derived_[k][1]));
      if (!std::isfinite(change)) return {};
      const auto past = unused.upper_bound(change + slack);
      const auto found = std::find_if(unused.lower_bound(change - slack), past,
                                      [&](const auto& entry) { return matches(entry.second, k); });
      if (found == past) return {};
      chosen.push_back(found->second);
      unused.erase(found);
    }
    return chosen;
  }

  // Returns nothing if it is unclear whether a transformed observation's score includes its Jacobian.
  std::vector<PairedElement> as_observations(std::span<const std::size_t> chosen) const {
    std::vector<PairedElement> paired;
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const bool is_transformed = attribution_->group(k).is_transformed;
      if (is_transformed && !matches(chosen[k], k)) return {};
      paired.push_back({attribution_->observations()[k], first_output_ + chosen[k],
                        is_transformed ? derived_[k][0] - declared_[chosen[k]][0] : 0});
    }
    return paired;
  }

  // A hidden Markov model or a Gaussian process has one joint density, but `log_lik` may score each number.
  std::vector<PairedElement> as_single_numbers(bool reads_none) const {
    if (outcomes_.size() != names_.size() || total_correction() != 0) return {};
    std::vector<std::size_t> order = in_order();
    // The last element of a series reads the whole variable, and so was recorded as reading nothing.
    const auto last_read = [&](std::size_t j) {
      return reads_[j].last < 0 ? outcomes_.back() : reads_[j].last;
    };
    std::ranges::stable_sort(order, {}, last_read);
    if (!reads_none && !std::ranges::equal(order, outcomes_, {}, last_read)) return {};
    std::vector<PairedElement> paired;
    for (std::size_t k = 0; k < order.size(); ++k)
      paired.push_back({provenance_.observation({&outcomes_[k], 1}), first_output_ + order[k]});
    return paired;
  }

  std::vector<PairedElement> as_they_are() const {
    const double unsure = total_correction();
    std::vector<PairedElement> paired;
    for (std::size_t j = 0; j < names_.size(); ++j) {
      Observation key{"log_lik", static_cast<int>(j), names_[j]};
      const OutcomesRead& read = reads_[j];
      if (!outcomes_.empty()) {
        const std::array ends = read.last < 0 ? std::array{outcomes_.front(), outcomes_.back()}
                                              : std::array{read.first, read.last};
        key.values = provenance_.observation(ends).values;
      }
      key.unsure_jacobian = unsure;
      paired.push_back({std::move(key), first_output_ + j});
    }
    return paired;
  }

  double total_correction() const {
    double total = 0;
    for (std::size_t k = 0; k < derived_.size(); ++k) total += attribution_->group(k).correction;
    return total;
  }

  const TaggedModel& tagged_;
  const Provenance& provenance_;
  const Attribution* attribution_;
  std::size_t first_output_;
  std::span<const std::string> names_;
  std::vector<bool> is_outcome_;
  // The origins of the outcome variables, in order.
  std::vector<int> outcomes_;
  Tape tape_;
  std::vector<OutcomesRead> entries_;
  std::vector<Scores> declared_, derived_;
  std::vector<OutcomesRead> reads_;
};

}  // namespace

std::vector<PairedElement> pair_log_lik(const TaggedModel& tagged, const Attribution* attribution,
                                        std::span<const std::vector<double>> points, std::size_t first_output,
                                        std::span<const std::string> names) {
  return Pairer(tagged, attribution, first_output, names).run(points);
}

}  // namespace warpfrog::stan
