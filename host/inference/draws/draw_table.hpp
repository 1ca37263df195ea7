// Numbers for every draw of every chain, which may be too many to hold.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

struct IndexRange {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
};

struct DrawStrides {
  std::size_t column;
  std::size_t chain;
  std::size_t draw;

  std::size_t at(std::size_t column_index, std::size_t chain_index, std::size_t draw_index) const {
    return column_index * column + chain_index * chain + draw_index * draw;
  }
};

struct DrawBox {
  IndexRange columns;
  IndexRange chains;
  IndexRange draws;

  std::size_t rows() const { return chains.count * draws.count; }
  std::size_t size() const { return columns.count * rows(); }

  // The strides of a dense [column][chain][draw] array.
  DrawStrides by_column() const { return {rows(), draws.count, 1}; }
  // The strides of a [chain][draw][column] array, with room for `extra` numbers after each row.
  DrawStrides by_row(std::size_t extra = 0) const {
    return {1, draws.count * (columns.count + extra), columns.count + extra};
  }
};

// Supplies the numbers of a table. Several threads may read at once.
class DrawSource {
 public:
  virtual ~DrawSource() = default;

  // Copies the numbers in `box`, which is not empty. Its first number goes to `out[0]`.
  virtual void read(const DrawBox& box, double* out, const DrawStrides& strides) const = 0;

  // Returns a view without copying, if the numbers lie in memory at even strides.
  virtual std::optional<DrawsView> view(const DrawBox&) const { return {}; }
};

// A column for each element, and a row for each draw of each chain, with the draws of a chain consecutive.
// A table never changes, and its copies and parts share its numbers.
class DrawTable {
 public:
  static constexpr std::size_t default_block = 1 << 22;

  DrawTable() = default;
  // `values` is [column][chain][draw].
  DrawTable(std::vector<double> values, std::size_t chains, std::size_t draws);
  // `values` is [chain][draw][column].
  static DrawTable of_rows(std::vector<double> values, std::size_t chains, std::size_t draws);
  // `block` is how many numbers to read at a time.
  DrawTable(std::shared_ptr<const DrawSource> source, const DrawBox& box, std::size_t block = default_block);

  // Joins tables that have the same chains and draws, side by side.
  static DrawTable join_columns(std::vector<DrawTable> parts, std::size_t chains, std::size_t draws);
  // Joins one or more tables that have the same columns and draws.
  static DrawTable join_chains(std::vector<DrawTable> parts);

  std::size_t width() const { return box_.columns.count; }
  std::size_t chains() const { return box_.chains.count; }
  std::size_t draws() const { return box_.draws.count; }
  std::size_t rows() const { return box_.rows(); }
  std::size_t size() const { return box_.size(); }
  bool empty() const { return size() == 0; }
  std::size_t block() const { return block_; }
  DrawBox whole() const { return {{0, width()}, {0, chains()}, {0, draws()}}; }

  DrawTable part(const DrawBox& box) const;
  DrawTable columns(std::size_t first, std::size_t count) const;
  DrawTable select(const std::vector<bool>& is_wanted) const;
  // Every `thin`-th draw of each chain, from `first` on.
  DrawTable thinned(std::size_t first, std::size_t thin) const;
  // Returns a copy that is held in memory.
  DrawTable held() const;
  // Returns a table that caches a block of columns, for one thread that reads column after column.
  DrawTable read_ahead() const;

  // Returns a view without copying, if the numbers are in memory. It is valid while the table lives.
  std::optional<DrawsView> view() const;

  void read(double* out, const DrawStrides& strides) const;
  std::vector<double> by_column() const;
  std::vector<double> by_row() const;
  std::vector<double> column(std::size_t index) const { return columns(index, 1).by_column(); }
  std::vector<double> row(std::size_t index) const;

  // Visits all draws of a few columns at a time. `first` is the index of the block's first column.
  void for_each_block(const std::function<void(std::size_t first, const DrawsView& block)>& visit) const;
  // As `for_each_block`, but each block is dense [column][chain][draw] and has up to `most` numbers.
  void for_each_dense_block(
      std::size_t most, const std::function<void(std::size_t first, const DrawsView& block)>& visit) const;

  // Visits all columns of some rows at a time, as [chain][draw][column], in whichever order reads fastest.
  void for_each_part(const std::function<void(const DrawBox& box, const double* rows)>& visit) const;

  bool operator==(const DrawTable& other) const;

 private:
  std::shared_ptr<const DrawSource> source_;
  DrawBox box_;  // within the source
  std::size_t block_ = default_block;
};

// Cuts a box into runs of consecutive rows, in order: whole chains where they fit in `most_rows`.
void for_each_run(const DrawBox& box, std::size_t most_rows,
                  const std::function<void(const DrawBox&)>& visit);

// Cuts a box into ranges of draws of all its chains. Each has up to `most_rows` rows, but at least one draw.
void for_each_stretch(const DrawBox& box, std::size_t most_rows,
                      const std::function<void(const DrawBox&)>& visit);

IndexRange overlap(const IndexRange& a, const IndexRange& b);

// Copies a box of numbers between two layouts. `Number` is `double` or `int`.
template <class Number>
void copy_box(const DrawBox& box, const Number* from, const DrawStrides& from_strides, double* to,
              const DrawStrides& to_strides);

}  // namespace warpfrog
