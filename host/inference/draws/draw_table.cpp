#include "host/inference/draws/draw_table.hpp"

#include <algorithm>
#include <utility>

namespace warpfrog {
namespace {

constexpr std::size_t cached_numbers = 1 << 16;  // this many stay in the cache while they are transposed

class HeldDraws final : public DrawSource {
 public:
  HeldDraws(std::vector<double> values, const DrawStrides& strides)
      : values_(std::move(values)), strides_(strides) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    copy_box(box, corner(box), strides_, out, strides);
  }

  std::optional<DrawsView> view(const DrawBox& box) const override {
    return DrawsView{corner(box),     Memory::host,    box.columns.count, box.chains.count,
                     box.draws.count, strides_.column, strides_.chain,    strides_.draw};
  }

 private:
  const double* corner(const DrawBox& box) const {
    return values_.data() + strides_.at(box.columns.first, box.chains.first, box.draws.first);
  }

  std::vector<double> values_;
  DrawStrides strides_;
};

DrawBox box_of(const std::vector<double>& values, std::size_t chains, std::size_t draws) {
  return {{0, values.size() / std::max<std::size_t>(chains * draws, 1)}, {0, chains}, {0, draws}};
}

bool is_dense(const DrawsView& view) {
  return view.draw_stride == 1 && view.chain_stride == view.draws &&
         view.variable_stride == view.chains * view.draws;
}

}  // namespace

DrawTable::DrawTable(std::vector<double> values, std::size_t chains, std::size_t draws)
    : box_(box_of(values, chains, draws)) {
  source_ = std::make_shared<HeldDraws>(std::move(values), box_.by_column());
}

DrawTable DrawTable::of_rows(std::vector<double> values, std::size_t chains, std::size_t draws) {
  const DrawBox box = box_of(values, chains, draws);
  return {std::make_shared<HeldDraws>(std::move(values), box.by_row()), box};
}

DrawTable::DrawTable(std::shared_ptr<const DrawSource> source, const DrawBox& box, std::size_t block)
    : source_(std::move(source)), box_(box), block_(block) {}

DrawTable DrawTable::part(const DrawBox& box) const {
  const auto within = [](const IndexRange& outer, const IndexRange& inner) {
    return IndexRange{outer.first + inner.first, inner.count};
  };
  return {source_,
          {within(box_.columns, box.columns), within(box_.chains, box.chains), within(box_.draws, box.draws)},
          block_};
}

DrawTable DrawTable::columns(std::size_t first, std::size_t count) const {
  return part({{first, count}, {0, chains()}, {0, draws()}});
}

DrawTable DrawTable::held() const { return {by_column(), chains(), draws()}; }

std::optional<DrawsView> DrawTable::view() const { return empty() ? std::nullopt : source_->view(box_); }

void DrawTable::read(double* out, const DrawStrides& strides) const {
  if (!empty()) source_->read(box_, out, strides);
}

std::vector<double> DrawTable::by_column() const {
  std::vector<double> values(size());
  read(values.data(), box_.by_column());
  return values;
}

std::vector<double> DrawTable::by_row() const {
  std::vector<double> values(size());
  read(values.data(), box_.by_row());
  return values;
}

std::vector<double> DrawTable::row(std::size_t index) const {
  return part({{0, width()}, {index / draws(), 1}, {index % draws(), 1}}).by_row();
}

void DrawTable::for_each_block(const std::function<void(std::size_t, const DrawsView&)>& visit) const {
  if (const std::optional<DrawsView> all = view()) return visit(0, *all);
  for_each_dense_block(block_, visit);
}

void DrawTable::for_each_dense_block(std::size_t most,
                                     const std::function<void(std::size_t, const DrawsView&)>& visit) const {
  if (empty()) return;
  const std::optional<DrawsView> all = view();
  const bool is_in_place = all && is_dense(*all);
  const std::size_t step =
      std::clamp<std::size_t>((is_in_place ? most : std::min(most, block_)) / rows(), 1, width());
  std::vector<double> buffer(is_in_place ? 0 : step * rows());
  for (std::size_t first = 0; first < width(); first += step) {
    const DrawTable some = columns(first, std::min(step, width() - first));
    if (!is_in_place) some.read(buffer.data(), some.box_.by_column());
    const double* const data = is_in_place ? all->data + first * rows() : buffer.data();
    visit(first, DrawsView::dense(data, some.width(), chains(), draws()));
  }
}

void DrawTable::for_each_part(const std::function<void(const DrawBox&, const double*)>& visit) const {
  if (empty()) return;
  std::vector<double> buffer;
  const auto read_and_visit = [&](const DrawBox& box) {
    buffer.resize(box.size());
    part(box).read(buffer.data(), box.by_row());
    visit(box, buffer.data());
  };
  if (view())
    return for_each_run(whole(), std::max<std::size_t>(cached_numbers / width(), 8), read_and_visit);
  for_each_stretch(whole(), block_ / width(), read_and_visit);
}

bool DrawTable::operator==(const DrawTable& other) const {
  bool is_equal = width() == other.width() && chains() == other.chains() && draws() == other.draws();
  if (empty()) return is_equal;
  for_each_run(whole(), cached_numbers / width(), [&](const DrawBox& box) {
    is_equal = is_equal && part(box).by_row() == other.part(box).by_row();
  });
  return is_equal;
}

void for_each_run(const DrawBox& box, std::size_t most_rows,
                  const std::function<void(const DrawBox&)>& visit) {
  if (box.rows() == 0) return;
  const std::size_t step = std::max<std::size_t>(most_rows / box.draws.count, 1);
  for (std::size_t chain = box.chains.first; chain < box.chains.end(); chain += step)
    for_each_stretch({box.columns, overlap({chain, step}, box.chains), box.draws}, most_rows, visit);
}

void for_each_stretch(const DrawBox& box, std::size_t most_rows,
                      const std::function<void(const DrawBox&)>& visit) {
  if (box.rows() == 0) return;
  const std::size_t step = std::clamp<std::size_t>(most_rows / box.chains.count, 1, box.draws.count);
  for (std::size_t draw = box.draws.first; draw < box.draws.end(); draw += step)
    visit({box.columns, box.chains, overlap({draw, step}, box.draws)});
}

IndexRange overlap(const IndexRange& a, const IndexRange& b) {
  const std::size_t first = std::max(a.first, b.first);
  return {first, std::max(std::min(a.end(), b.end()), first) - first};
}

template <class Number>
void copy_box(const DrawBox& box, const Number* from, const DrawStrides& from_strides, double* to,
              const DrawStrides& to_strides) {
  const DrawStrides in = from_strides, out = to_strides;
  const std::size_t columns = box.columns.count, draws = box.draws.count;
  // A transposing copy takes 16 rows at a time, so that their cache lines stay until all columns are used.
  const std::size_t tile = in.draw == 1 && out.draw == 1 ? draws : 16;
  for (std::size_t chain = 0; chain < box.chains.count; ++chain) {
    if (in.column == 1 && out.column == 1 && columns > 1) {
      for (std::size_t draw = 0; draw < draws; ++draw)
        std::copy_n(from + in.at(0, chain, draw), columns, to + out.at(0, chain, draw));
      continue;
    }
    for (std::size_t first = 0; first < draws; first += tile) {
      const std::size_t count = std::min(tile, draws - first);
      for (std::size_t column = 0; column < columns; ++column) {
        const Number* const source = from + in.at(column, chain, first);
        double* const target = to + out.at(column, chain, first);
        for (std::size_t i = 0; i < count; ++i) target[i * out.draw] = source[i * in.draw];
      }
    }
  }
}

template void copy_box(const DrawBox&, const double*, const DrawStrides&, double*, const DrawStrides&);
template void copy_box(const DrawBox&, const int*, const DrawStrides&, double*, const DrawStrides&);

}  // namespace warpfrog
