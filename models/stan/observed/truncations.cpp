// Pairs subtracted tails with the rows that have their parameters, wherever the program writes the two.
#include <algorithm>

#include "models/stan/observed/normalisers.hpp"

namespace warpfrog::stan {
namespace {

// The subtracted tails of one law, and the rows of that law that have none yet.
struct TailPool {
  std::vector<Leftover> tails;
  std::vector<WeightedRow> rows;
};

void list_rows(const LabelledTrace& trace, std::vector<Share>& shares, bool is_observation,
               std::map<std::uint64_t, TailPool>& pools) {
  for (const Share& share : shares) {
    const Factor* row = trace.factor(share.value);
    const auto pool = row != nullptr && share.weight.value() > 0 ? pools.find(row->law) : pools.end();
    if (pool == pools.end() ||
        (row->form == Factor::Form::density && (row->bounds.lower || row->bounds.upper)))
      continue;
    const auto truncates = [&](const Share& other) {
      return other.weight.value() < 0 && trace.factor(other.value) != nullptr &&
             trace.factor(other.value)->law == row->law;
    };
    if (!is_observation || std::ranges::none_of(shares, truncates))
      pool->second.rows.push_back({&shares, share.value, share.weight.value()});
  }
}

// Pairs the pool's tails with its rows, and returns the tails that are left.
std::vector<Leftover> pair_up(const LabelledTrace& trace, TailPool& pool) {
  auto& [tails, rows] = pool;
  std::ranges::stable_sort(rows, {}, [](const WeightedRow& row) { return row.value.id(); });
  const auto cancels = [](const Leftover& tail, const WeightedRow& row) {
    return is_count(-tail.share.weight.value(), row.weight);
  };
  if (std::ranges::equal(tails, rows, cancels)) {
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k].shares->push_back(tails[k].share);
    return {};
  }
  Share all = tails[0].share;
  all.weight = 0;
  bool are_same = !rows.empty();
  for (const Leftover& tail : tails) {
    all.weight += tail.share.weight;
    are_same &=
        trace.reach(tail.share.value).hash == trace.reach(all.value).hash && tail.share.condition.is_known();
  }
  if (are_same && is_count(-all.weight.value(), total_weight(rows))) {
    share_by_weight(all, rows);
    return {};
  }
  // Only some rows are truncated, and each is followed by its tail.
  std::vector<Leftover> rest;
  for (const Leftover& tail : tails) {
    const Real partner = trace.factor(tail.share.value)->partner;
    const auto row = std::ranges::lower_bound(rows, partner.id(), {},
                                              [](const WeightedRow& each) { return each.value.id(); });
    if (row != rows.end() && identical(row->value, partner) && cancels(tail, *row)) {
      row->shares->push_back(tail.share);
    } else {
      rest.push_back(tail);
    }
  }
  return rest;
}

// The same parameters may be computed in two ways, as by a `_glm` density and its tail. Pairs the tails with
// the untruncated observations of their family, if their parameters agree in value.
bool pair_by_value(const LabelledTrace& trace, std::span<const Leftover> tails, Sharing& sharing) {
  const std::string& family = trace.factor(tails[0].share.value)->density->family;
  std::vector<WeightedRow> rows;
  for (Group& group : sharing.groups) {
    const Share& first = group.shares[0];
    const Factor* row = trace.factor(first.value);
    if (group.shares.size() == 1 && row != nullptr && row->density != nullptr &&
        row->density->family == family)
      rows.push_back({&group.shares, first.value, first.weight.value()});
  }
  if (rows.size() != tails.size()) return false;
  std::ranges::stable_sort(rows, {}, [](const WeightedRow& row) { return row.value.id(); });
  std::vector<std::vector<Share>> pairs;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const std::vector<Value>&own = trace.factor(rows[k].value)->arguments,
          &other = trace.factor(tails[k].share.value)->arguments;
    if (own.size() != other.size() || !is_count(-tails[k].share.weight.value(), rows[k].weight)) return false;
    for (std::size_t i = 1; i < own.size(); ++i) {
      if (!own[i].is_scalar() || !other[i].is_scalar()) return false;
      pairs.insert(pairs.end(), {{Share{own[i].scalar()}}, {Share{other[i].scalar()}}});
    }
  }
  for (const std::vector<double>& values : probe(trace, pairs)) {
    for (std::size_t i = 0; i < values.size(); i += 2) {
      if (!(std::abs(values[i] - values[i + 1]) <= 1e-9 * (1 + std::abs(values[i])))) return false;
    }
  }
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k].shares->push_back(tails[k].share);
  return true;
}

}  // namespace

std::vector<Leftover> share_truncations(const LabelledTrace& trace, std::vector<Leftover> leftovers,
                                        Sharing& sharing) {
  std::map<std::uint64_t, TailPool> pools;
  std::erase_if(leftovers, [&](const Leftover& leftover) {
    const Factor* tail = trace.factor(leftover.share.value);
    const bool truncates = tail != nullptr && tail->is_tail() && leftover.share.weight.value() < 0;
    if (truncates) pools[tail->law].tails.push_back(leftover);
    return truncates;
  });
  if (pools.empty()) return leftovers;
  for (Group& group : sharing.groups) list_rows(trace, group.shares, true, pools);
  list_rows(trace, sharing.prior, false, pools);
  // The order of the pools differs from run to run, since hashes read addresses.
  std::vector<Leftover> rest;
  for (auto& [law, pool] : pools) std::ranges::copy(pair_up(trace, pool), std::back_inserter(rest));
  std::ranges::stable_sort(rest, {}, [](const Leftover& tail) { return tail.share.value.id(); });
  std::ranges::stable_sort(sharing.prior, {}, [](const Share& share) { return share.value.id(); });
  if (rest.empty() || !pair_by_value(trace, rest, sharing))
    leftovers.insert(leftovers.end(), rest.begin(), rest.end());
  return leftovers;
}

}  // namespace warpfrog::stan
