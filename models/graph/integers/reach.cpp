#include "models/graph/integers/reach.hpp"

#include <algorithm>

namespace warpfrog {
namespace {

constexpr std::size_t max_entries = std::size_t{1} << 25;

void sort_and_merge_equals(std::vector<int>& numbers) {
  std::stable_sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

IntegerReach::IntegerReach(const Graph& graph, IntegerInputs integers)
    : graph_(graph), by_node_(integers.first, 0), sets_(1) {
  for (int integer = 0; integer < integers.count; ++integer) {
    by_node_.push_back(integer + 1);
    sets_.push_back({integer});
  }
}

// Sets are found on demand, since the partial sums of a long accumulation have large, unneeded ones.
int IntegerReach::of(Real x) {
  if (x.is_known()) return 0;
  by_node_.resize(graph_.size(), -1);
  std::vector<int> numbers;
  for (std::vector<NodeId> pending = {x.id()}; !pending.empty();) {
    const NodeId id = pending.back();
    numbers.clear();
    for (const Real operand : by_node_[id] < 0 ? graph_.operands(id) : std::span<const Real>()) {
      const int number = operand.is_known() ? 0 : by_node_[operand.id()];
      if (number < 0) pending.push_back(operand.id());
      if (number > 0) numbers.push_back(number);
    }
    if (pending.back() != id) continue;
    pending.pop_back();
    sort_and_merge_equals(numbers);
    if (by_node_[id] < 0)
      by_node_[id] = numbers.empty() ? 0 : numbers.size() == 1 ? numbers[0] : unite(numbers);
  }
  return by_node_[x.id()];
}

int IntegerReach::unite(const std::vector<int>& numbers) {
  const auto [entry, is_new] = unions_.try_emplace(numbers, static_cast<int>(sets_.size()));
  if (!is_new) return entry->second;
  std::vector<int> all;
  for (const int number : numbers) all.insert(all.end(), sets_[number].begin(), sets_[number].end());
  sort_and_merge_equals(all);
  for (const int number : numbers) {
    if (sets_[number].size() == all.size()) return entry->second = number;
  }
  entries_ += all.size();
  if (entries_ > max_entries) {
    throw UserError(
        "too many integer parameters act on the density together, as in a running sum over thousands of "
        "them, so that one update of them all would take too long. Give the running values themselves as the "
        "parameters");
  }
  sets_.push_back(std::move(all));
  return entry->second;
}

}  // namespace warpfrog
