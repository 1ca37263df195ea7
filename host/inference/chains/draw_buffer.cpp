#include "host/inference/chains/draw_buffer.hpp"

#include "kernels/tasks/rows.hpp"

namespace warpfrog {
namespace {

// Calls `visit(width, array...)` for each kind of array. `width` counts the items of one chain in one draw.
template <class Visit, class... Sets>
void for_each_array(const DrawLayout& layout, Visit visit, Sets&... sets) {
  visit(layout.dimension, sets.positions...);
  visit(layout.has_gradients ? layout.dimension : 0, sets.gradients...);
  visit(layout.integers, sets.integers...);
  visit(std::size_t{layout.has_stats}, sets.stats...);
}

}  // namespace

std::size_t DrawLayout::bytes_per_draw() const {
  std::size_t bytes = 0;
  const DrawRows none;
  for_each_array(
      *this, [&]<class T>(std::size_t width, T*) { bytes += chains * width * sizeof(T); }, none);
  return bytes;
}

DrawRows DrawRows::from(std::size_t draw) const {
  DrawRows later = *this;
  for_each_array(
      layout, [&](std::size_t width, auto& array) { array += draw * layout.chains * width; }, later);
  return later;
}

void copy_draws(Tasks& tasks, const DrawRows& from, const DrawRows& to, std::size_t chains,
                std::size_t draws) {
  const auto copy = [&]<class T>(std::size_t width, T* source, T* target) {
    if (width == 0 || source == nullptr || target == nullptr) return;
    const auto stride = static_cast<i64>(width);
    tasks.run(CopyRows<T>{{source, stride, static_cast<i64>(from.layout.chains), from.chosen},
                          {target, stride, static_cast<i64>(to.layout.chains), to.chosen},
                          static_cast<i64>(chains),
                          static_cast<int>(width)},
              chains * draws, width);
  };
  for_each_array(from.layout, copy, from, to);
}

void DrawBuffer::reserve(std::size_t draws, std::size_t kept) {
  if (draws <= capacity_) return;
  if (kept == 0) release();
  DrawBuffer larger(*tasks_, rows_.layout);
  const std::size_t rows = draws * rows_.layout.chains;
  share_block(larger.block_, [&](auto place) {
    for_each_array(
        rows_.layout, [&](std::size_t width, auto& array) { place(array, rows * width); }, larger.rows_);
  });
  larger.capacity_ = draws;
  copy_draws(*tasks_, rows_, larger.rows_, rows_.layout.chains, kept);
  *this = std::move(larger);
}

void DrawBuffer::upload(const HostDraws& values, std::size_t first) {
  const DrawRows rows = rows_.from(first);
  const auto copy = [&](std::size_t, auto* array, const auto& items) {
    upload_to(block_, array, items.data(), items.size());
  };
  for_each_array(rows_.layout, copy, rows, values);
}

HostDraws DrawBuffer::download(std::size_t draws, std::size_t first) const {
  const DrawRows rows = rows_.from(first);
  HostDraws values;
  const auto copy = [&](std::size_t width, auto* array, auto& items) {
    items.resize(draws * rows_.layout.chains * width);
    download_from(block_, array, items.data(), items.size());
  };
  for_each_array(rows_.layout, copy, rows, values);
  return values;
}

void DrawBuffer::download_beside_kernels(std::size_t first, std::size_t draws, const DrawRows& to) const {
  const DrawRows from = rows_.from(first);
  const auto copy = [&]<class T>(std::size_t width, T* source, T* target) {
    if (width == 0) return;
    block_.download_beside_kernels(
        std::as_writable_bytes(std::span(target, draws * from.layout.chains * width)),
        reinterpret_cast<std::byte*>(source) - block_.data());
  };
  for_each_array(from.layout, copy, from, to);
}

}  // namespace warpfrog
