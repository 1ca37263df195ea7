#include "host/inference/draws/history.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "host/support/huge_pages.hpp"

namespace warpfrog {
namespace {

template <class T>
void keep_last_of(std::vector<T>& items, std::size_t count) {
  if (count < items.size()) items.erase(items.begin(), items.end() - static_cast<std::ptrdiff_t>(count));
}

std::size_t width_of(const History& history) { return history.dimension + history.integers_per_draw; }

std::size_t numbers_per_draw(const History& history) {
  return std::max<std::size_t>(history.chains * width_of(history), 1);
}

DrawStrides launch_strides(const History& history, std::size_t width) {
  return {1, width, history.chains * width};
}

class HistorySource final : public DrawSource {
 public:
  explicit HistorySource(std::shared_ptr<const History> history) : history_(std::move(history)) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    const History& history = *history_;
    const IndexRange early = overlap(box.draws, {0, history.spilled});
    if (early.count > 0) {
      const std::size_t first = history.file->draws() - history.spilled + early.first;
      history.file->read({box.columns, box.chains, {first, early.count}}, out, strides);
    }
    if (early.count == box.draws.count) return;
    const IndexRange late{box.draws.first + early.count - history.spilled, box.draws.count - early.count};
    const auto copy = [&](const auto& numbers, IndexRange own) {
      const IndexRange columns = overlap(box.columns, own);
      if (columns.count == 0) return;
      const DrawStrides stored = launch_strides(history, own.count);
      copy_box({columns, box.chains, late},
               numbers.data() + stored.at(columns.first - own.first, box.chains.first, late.first), stored,
               out + strides.at(columns.first - box.columns.first, 0, early.count), strides);
    };
    copy(history.positions, {0, history.dimension});
    copy(history.integers, {history.dimension, history.integers_per_draw});
  }

  std::optional<DrawsView> view(const DrawBox& box) const override {
    const History& history = *history_;
    if (box.draws.first < history.spilled || box.columns.end() > history.dimension) return {};
    return DrawsView{.data = history.position(box.draws.first, box.chains.first) + box.columns.first,
                     .variables = box.columns.count,
                     .chains = box.chains.count,
                     .draws = box.draws.count,
                     .variable_stride = 1,
                     .chain_stride = history.dimension,
                     .draw_stride = history.chains * history.dimension};
  }

 private:
  std::shared_ptr<const History> history_;
};

DrawTable table_of(const std::shared_ptr<const History>& history) {
  // A block has enough columns to fill cache lines, and to keep every thread at work.
  const std::size_t columns = std::max(32, 4 * tbb::this_task_arena::max_concurrency());
  const std::size_t block_in_memory = std::max<std::size_t>(1 << 18, columns * history->stats.size());
  return {std::make_shared<HistorySource>(history),
          {{0, width_of(*history)}, {0, history->chains}, {0, history->draws()}},
          history->spilled > 0 ? history->storage.block : std::min(history->storage.block, block_in_memory)};
}

void spill(History& history) {
  if (!history.file)
    history.file = std::make_shared<SpillFile>(history.storage.folder, width_of(history), history.chains);
  const DrawTable held = history.points().thinned(history.spilled, 1);
  for_each_stretch(
      held.whole(), history.storage.block / std::max<std::size_t>(held.width(), 1),
      [&](const DrawBox& box) { history.file->append(held.part(box).by_column().data(), box.draws.count); });
  history.spilled = history.draws();
  history.positions.clear();
  history.integers.clear();
}

void reserve_held(History& history, std::size_t draws) {
  const auto reserve = [&](auto& numbers, std::size_t width) {
    const std::size_t size = draws * history.chains * width;
    if (size > numbers.capacity()) reserve_in_huge_pages(numbers, size);
  };
  reserve(history.positions, history.dimension);
  reserve(history.integers, history.integers_per_draw);
}

}  // namespace

DrawTable History::points() const& { return table_of({std::shared_ptr<void>(), this}); }

DrawTable History::points() && { return table_of(std::make_shared<History>(std::move(*this))); }

std::size_t History::block_draws() const {
  return std::max<std::size_t>(
      std::min<std::size_t>(storage.block, 1 << 20) / (numbers_per_draw(*this) + 5 * chains), 1);
}

History History::part(std::size_t first, std::size_t count) const {
  History some{.chains = chains, .dimension = dimension, .integers_per_draw = integers_per_draw};
  some.resize(count);
  std::copy_n(stats.data() + row(first, 0), some.stats.size(), some.stats.data());
  const DrawTable all = points();
  all.part({{0, dimension}, {0, chains}, {first, count}})
      .read(some.positions.data(), launch_strides(some, dimension));
  std::vector<double> wide(some.integers.size());
  all.part({{dimension, integers_per_draw}, {0, chains}, {first, count}})
      .read(wide.data(), launch_strides(some, integers_per_draw));
  std::transform(wide.begin(), wide.end(), some.integers.begin(),
                 [](double x) { return static_cast<int>(x); });
  return some;
}

void History::append(const History& part) {
  resize(draws() + part.draws());
  std::copy_backward(part.positions.begin(), part.positions.end(), positions.end());
  std::copy_backward(part.integers.begin(), part.integers.end(), integers.end());
  std::copy_backward(part.stats.begin(), part.stats.end(), stats.end());
}

void History::reserve(std::size_t draws) {
  reserve_held(*this,
               std::min(draws - std::min(draws, spilled), storage.most_held / numbers_per_draw(*this)));
  stats.reserve(draws * chains);
}

void History::resize(std::size_t draws) {
  if (draws < spilled) {
    file->truncate(file->draws() - spilled + draws);
    spilled = draws;
  }
  const std::size_t most = storage.most_held / numbers_per_draw(*this), before = this->draws();
  if (draws > before && before > spilled && draws - spilled > most) spill(*this);
  const std::size_t held = draws - spilled, rows = held * chains;
  // The capacity grows by hand, because a vector's doubling could pass `storage.most_held`.
  if (rows * dimension > positions.capacity() || rows * integers_per_draw > integers.capacity())
    reserve_held(*this, std::max(held, std::min(2 * (before - spilled), most)));
  positions.resize(rows * dimension);
  integers.resize(rows * integers_per_draw);
  stats.resize(draws * chains);
}

void History::keep_last(std::size_t draws) {
  spilled -= std::min(spilled, this->draws() - std::min(draws, this->draws()));
  keep_last_of(positions, draws * chains * dimension);
  keep_last_of(integers, draws * chains * integers_per_draw);
  keep_last_of(stats, draws * chains);
}

}  // namespace warpfrog
