// Tables that read from other tables.
#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>

#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {
namespace {

class Joined final : public DrawSource {
 public:
  Joined(std::vector<DrawTable> parts, IndexRange DrawBox::*axis, std::size_t DrawStrides::*stride)
      : parts_(std::move(parts)), axis_(axis), stride_(stride) {
    for (const DrawTable& part : parts_) {
      starts_.push_back(starts_.back() + (part.whole().*axis_).count);
      block_ = std::min(block_, part.block());
    }
  }

  std::size_t length() const { return starts_.back(); }
  std::size_t block() const { return block_; }

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    const IndexRange wanted = box.*axis_;
    for (std::size_t k = part_at(wanted.first); starts_[k] < wanted.end(); ++k) {
      const std::size_t done = std::max(starts_[k], wanted.first) - wanted.first;
      share_of(k, box).read(out + done * strides.*stride_, strides);
    }
  }

  std::optional<DrawsView> view(const DrawBox& box) const override {
    const std::size_t k = part_at((box.*axis_).first);
    return (box.*axis_).end() <= starts_[k + 1] ? share_of(k, box).view() : std::nullopt;
  }

 private:
  std::size_t part_at(std::size_t index) const {
    return std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
  }

  DrawTable share_of(std::size_t k, DrawBox box) const {
    box.*axis_ = overlap(box.*axis_, {starts_[k], starts_[k + 1] - starts_[k]});
    (box.*axis_).first -= starts_[k];
    return parts_[k].part(box);
  }

  std::vector<DrawTable> parts_;
  IndexRange DrawBox::*axis_;
  std::size_t DrawStrides::*stride_;
  std::vector<std::size_t> starts_{0};
  std::size_t block_ = SIZE_MAX;
};

class Thinned final : public DrawSource {
 public:
  Thinned(DrawTable all, std::size_t thin) : all_(std::move(all)), thin_(thin) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    constexpr std::size_t buffer_size = 1 << 17;
    for_each_run(box, buffer_size / box.columns.count / thin_, [&](const DrawBox& run) {
      const DrawBox span = spanned(run);
      DrawStrides sparse = span.by_row();
      sparse.draw *= thin_;
      copy_box(run, all_.part(span).by_row().data(), sparse,
               out + strides.at(0, run.chains.first - box.chains.first, run.draws.first - box.draws.first),
               strides);
    });
  }

 private:
  DrawBox spanned(const DrawBox& box) const {
    return {box.columns, box.chains, {box.draws.first * thin_, (box.draws.count - 1) * thin_ + 1}};
  }

  DrawTable all_;
  std::size_t thin_;
};

class ReadAhead final : public DrawSource {
 public:
  explicit ReadAhead(DrawTable all) : all_(std::move(all)) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    const std::scoped_lock lock(mutex_);
    if (box.columns.first < first_ || box.columns.end() > first_ + kept_.width()) {
      const std::size_t count = std::max(box.columns.count, all_.block() / all_.rows());
      kept_ = {};
      first_ = box.columns.first;
      kept_ = all_.columns(first_, std::min(count, all_.width() - first_)).held();
    }
    kept_.part({{box.columns.first - first_, box.columns.count}, box.chains, box.draws}).read(out, strides);
  }

 private:
  DrawTable all_;
  mutable std::mutex mutex_;
  mutable std::size_t first_ = 0;
  mutable DrawTable kept_;
};

}  // namespace

DrawTable DrawTable::join_columns(std::vector<DrawTable> parts, std::size_t chains, std::size_t draws) {
  if (parts.empty()) return {std::vector<double>(), chains, draws};
  if (parts.size() == 1) return parts.front();
  const auto all = std::make_shared<Joined>(std::move(parts), &DrawBox::columns, &DrawStrides::column);
  return {all, {{0, all->length()}, {0, chains}, {0, draws}}, all->block()};
}

DrawTable DrawTable::join_chains(std::vector<DrawTable> parts) {
  DrawBox box = parts.front().whole();
  const auto all = std::make_shared<Joined>(std::move(parts), &DrawBox::chains, &DrawStrides::chain);
  box.chains.count = all->length();
  return {all, box, all->block()};
}

DrawTable DrawTable::select(const std::vector<bool>& is_wanted) const {
  std::vector<DrawTable> parts;
  for (std::size_t first = 0, end = 0; first < width(); first = end) {
    while (end < width() && is_wanted[end] == is_wanted[first]) ++end;
    if (is_wanted[first]) parts.push_back(columns(first, end - first));
  }
  return join_columns(std::move(parts), chains(), draws());
}

DrawTable DrawTable::thinned(std::size_t first, std::size_t thin) const {
  DrawTable rest = part({{0, width()}, {0, chains()}, {first, draws() - first}});
  if (thin == 1) return rest;
  DrawBox box = whole();
  box.draws.count = (rest.draws() + thin - 1) / thin;
  return {std::make_shared<Thinned>(std::move(rest), thin), box, block_};
}

DrawTable DrawTable::read_ahead() const {
  return view() ? *this : DrawTable(std::make_shared<ReadAhead>(*this), whole(), block_);
}

}  // namespace warpfrog
