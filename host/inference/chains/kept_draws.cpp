#include "host/inference/chains/kept_draws.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/backends/cuda/card_shares.hpp"
#include "kernels/tasks/rows.hpp"

namespace warpfrog {

DrawsView DrawsOnCard::positions() const {
  const std::size_t chains = rows.layout.chains, dimension = rows.layout.dimension;
  return {rows.positions, Memory::device, dimension, chains, draws, 1, dimension, chains * dimension};
}

DrawsView DrawsOnCard::log_densities() const {
  static_assert(offsetof(DrawStats, log_density) == 0);
  constexpr std::size_t stride = sizeof(DrawStats) / sizeof(double);
  const std::size_t chains = rows.layout.chains;
  return {reinterpret_cast<const double*>(rows.stats),
          Memory::device,
          1,
          chains,
          draws,
          1,
          stride,
          chains * stride};
}

KeptDraws::KeptDraws(Tasks& tasks, const DrawLayout& layout, std::size_t walkers, std::size_t room)
    : tasks_(tasks),
      history_{.chains = layout.chains,
               .dimension = layout.dimension,
               .integers_per_draw = layout.integers,
               .walkers = walkers},
      card_(tasks, layout),
      most_on_card_(std::max<std::size_t>(room / layout.bytes_per_draw(), 1)) {}

void KeptDraws::reserve(std::size_t draws) {
  if (draws <= capacity_) return;
  wait();
  history_.reserve(draws);
  capacity_ = draws;
}

// The card gets room for all the draws that are expected. If they outgrow it, it holds only the latest.
void KeptDraws::make_room_on_card(std::size_t draws) {
  if (used_slots() + draws <= card_.capacity()) return;
  wait();
  const std::size_t wanted = std::max(capacity_, this->draws() + draws) + first_slot_;
  // While the buffer grows, the card holds both the old one and the new.
  const std::size_t possible = std::min(wanted, most_on_card_ - std::min(most_on_card_, card_.capacity()));
  if (used_slots() + draws <= possible) return card_.reserve(possible, used_slots());
  first_slot_ = -static_cast<std::ptrdiff_t>(this->draws());
  card_.reserve(draws);
}

DrawRows KeptDraws::extend_history(std::size_t draws) {
  const std::size_t first = history_.draws();
  history_.resize(first + draws);
  DrawRows rows = DrawRows{card_.rows().layout, history_.positions.data(), nullptr, history_.integers.data(),
                           history_.stats.data() + history_.spilled * history_.chains};
  return rows.from(first - history_.spilled);
}

void KeptDraws::add(std::size_t draws, const std::function<void(const DrawRows&)>& write) {
  if (is_on_card()) make_room_on_card(draws);
  const std::size_t slot = used_slots();
  const DrawRows rows = is_on_card() ? card_.rows().from(slot) : extend_history(draws);
  write(rows);
  count_divergences(rows.stats, draws, tasks_);
  if (!is_on_card()) return;
  // Each copy waits for the one before, so that the next launch need not.
  download_ = std::async(std::launch::async, [this, slot, draws, previous = download_]() mutable {
    if (previous.valid()) std::exchange(previous, {}).get();
    card_.download_beside_kernels(slot, draws, extend_history(draws));
  });
}

void KeptDraws::add(const History& part) {
  wait();
  history_.append(part);
  Tasks on_host(*cpu_device());
  count_divergences(part.stats.data(), part.draws(), on_host);
  first_slot_ = -static_cast<std::ptrdiff_t>(draws());
}

void KeptDraws::count_divergences(const DrawStats* stats, std::size_t draws, Tasks& where) {
  const std::size_t chains = card_.rows().layout.chains;
  const std::vector<double> counts = where.results(draws, [&](double* results) {
    where.run(CountDivergences{stats, static_cast<int>(chains), results}, draws, chains);
  });
  divergences_.insert(divergences_.end(), counts.begin(), counts.end());
}

void KeptDraws::keep_first(std::size_t draws) {
  wait();
  history_.resize(draws);
  divergences_.resize(draws);
  first_slot_ = std::max(first_slot_, -static_cast<std::ptrdiff_t>(draws));
}

void KeptDraws::keep_last(std::size_t draws) {
  wait();
  history_.keep_last(draws);
  const auto dropped = static_cast<std::ptrdiff_t>(this->draws() - draws);
  divergences_.erase(divergences_.begin(), divergences_.begin() + dropped);
  first_slot_ += dropped;
}

std::size_t KeptDraws::divergences(std::size_t first) const {
  return std::reduce(divergences_.begin() + static_cast<std::ptrdiff_t>(first), divergences_.end());
}

std::optional<DrawsOnCard> KeptDraws::on_card(std::size_t first) const {
  const std::ptrdiff_t slot = first_slot_ + static_cast<std::ptrdiff_t>(first);
  if (!is_on_card() || slot < 0 || first >= draws()) return {};
  const std::size_t rows = (draws() - first) * card_.rows().layout.chains;
  if (!has_room_for_summaries(tasks_.device().gpu()->card(), rows)) return {};
  return DrawsOnCard{card_.rows().from(slot), draws() - first, tasks_};
}

// A copy that failed throws at every call, so that nothing reads the draws that it left unwritten.
void KeptDraws::wait() const {
  if (download_.valid()) download_.get();
}

const History& KeptDraws::history() const {
  wait();
  return history_;
}

History KeptDraws::take_history() {
  wait();
  return std::move(history_);
}

}  // namespace warpfrog
