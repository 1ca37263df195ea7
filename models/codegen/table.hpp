// Stores the columns of a loop, and gives the expressions with which the loop's code reads them.
#pragma once

#include <string>
#include <vector>

#include "models/codegen/loop_code.hpp"

namespace warpfrog::codegen {

// How a column is read in row i.
struct Access {
  // An expression of the type T, or float.
  std::string value;
  // The slot of the column's adjoint. It is empty for a column of numbers.
  std::string slot = {};
  // Whether the value is the same in every row, and known before the loop.
  bool invariant = false;
};

class Table {
 public:
  // Every name that it declares starts with `prefix`.
  Table(Context& context, const plan::Stage& stage, const plan::Loop& loop, std::string prefix);

  const Access& operator[](std::size_t column) const { return accesses_[column]; }
  const Access& weight() const { return accesses_.back(); }

  // Whether the loop's rows are computed in single precision, and their data stored so.
  bool is_single() const { return is_single_; }

  // Declares a constant that holds `value`, and returns its name.
  std::string declare(int value);
  const std::string& declarations() const { return declarations_; }

  // The code and the cost of the columns that are matrix products.
  const LoopCode& products() const { return products_; }

  // Makes a pass over terms compute the product columns first, and pass their adjoints on afterwards.
  void add_products(Pass& pass) const;

 private:
  Access access_numbers(const Series<double>& numbers);
  Access access_slots(const Series<NodeId>& nodes);
  Access access_product(const plan::Column& column, bool needs_backward);
  std::string entry(std::string_view table, std::size_t column) const;
  void declare_table(std::string_view type, std::string_view table, const std::string& start,
                     std::size_t width);

  Context& context_;
  const plan::Stage& stage_;
  int rows_;
  bool is_single_;
  std::string prefix_;
  std::vector<Access> accesses_;
  std::vector<double> scalars_;
  std::vector<Series<double>> numbers_;
  std::vector<Series<int>> indexes_;
  LoopCode products_;
  std::string declarations_;
  int declared_ = 0;
};

}  // namespace warpfrog::codegen
