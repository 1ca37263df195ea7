#include "models/stan/new_rows/row_axes.hpp"

#include <algorithm>
#include <numeric>

#include "models/stan/checked.hpp"
#include "models/stan/new_rows/liveness.hpp"

namespace warpfrog::stan {
namespace {

// Axes are kept as sets of bits.
constexpr std::size_t max_axes = 32;

bool mentions(const Expression& expression, std::string_view name) {
  return any_part(expression, [&](const Expression& x) { return x.op == Op::variable && x.name == name; });
}

// Returns the dimension of a declared variable that has this size, or the rank if none has.
std::size_t dimension_of(const Statement& declaration, std::string_view size) {
  const std::vector<Expression>& sizes = declaration.type->sizes;
  return std::ranges::find(sizes, size, &Expression::text) - sizes.begin();
}

class AxisFinder {
 public:
  AxisFinder(const Tree& tree, const Data& fitted, const Data& given,
             const std::vector<std::string>& outcomes)
      : tree_(tree), fitted_(fitted), given_(given), outcomes_(outcomes) {
    for (const Statement& item : tree[Section::data]) {
      if (item.type && !item.type->sizes.empty() && fitted.contains(item.name)) containers_.push_back(&item);
    }
  }

  std::vector<RowAxis> find() && {
    for (const Section section : {Section::data, Section::transformed_data}) {
      for (const Statement& item : tree_[section]) {
        if (item.type && !item.type->sizes.empty() && is_outcome(item.name)) add_outcome(item);
      }
    }
    const Liveness density = density_liveness(tree_);
    for (const Statement* item : containers_) {
      if (!density.is_live(item->slot) || !has_changed(item->name) || has_axis(*item)) continue;
      // If no outcome is known, any data may be one. Integers with an entry per group are sizes or indexes.
      const Expression& size = item->type->sizes[0];
      if (outcomes_.empty() || item->type->kind != Kind::integer || !sizes_parameter(size))
        add(size, outcomes_.empty());
    }
    return std::move(axes_);
  }

 private:
  bool is_outcome(const std::string& name) const { return std::ranges::count(outcomes_, name) > 0; }

  bool has_changed(const std::string& name) const {
    const auto before = fitted_.find(name), after = given_.find(name);
    return before != fitted_.end() && after != given_.end() &&
           !have_same_numbers(before->second, after->second);
  }

  bool has_axis(const Statement& declaration) const {
    return std::ranges::any_of(axes_, [&](const RowAxis& axis) {
      return dimension_of(declaration, axis.size) < declaration.type->sizes.size();
    });
  }

  bool any_parameter_size(const ExpressionTest& test) const {
    return std::ranges::any_of(tree_[Section::parameters], [&](const Statement& item) {
      return item.type && std::ranges::any_of(item.type->sizes, test);
    });
  }

  bool sizes_parameter(const Expression& size) const {
    return any_parameter_size([&](const Expression& x) { return x.text == size.text; });
  }

  void add_outcome(const Statement& outcome) {
    // Rows are the dimension whose size has changed, or else one with new predictors and no parameters.
    const auto evidence = [&](const Expression& size) {
      const RowAxis axis = measured(size);
      if (axis.columns.empty()) return -1;
      if (axis.new_rows != axis.fitted_rows) return 2;
      const auto is_new = [&](const std::string& name) { return !is_outcome(name) && has_changed(name); };
      return !sizes_parameter(size) && std::ranges::any_of(axis.columns, is_new) ? 1 : 0;
    };
    const Expression& best = *std::ranges::max_element(outcome.type->sizes, {}, evidence);
    if (evidence(best) >= 0) return add(best, true);
    // Transformed data computes the size, so the rows are those of the data that the outcome comes from.
    std::vector<bool> wanted(tree_.frame_size);
    wanted[outcome.slot] = true;
    const Liveness sources({&tree_[Section::transformed_data], 1}, std::move(wanted), adds_terms);
    for (const Statement* item : containers_) {
      if (sources.is_live(item->slot) && !has_axis(*item)) add(item->type->sizes[0], true);
    }
  }

  RowAxis measured(const Expression& size) const {
    RowAxis axis{std::string(size.text)};
    const auto stated = given_.find(axis.size);
    const bool is_stated = stated != given_.end() && stated->second.values.size() == 1;
    std::optional<int> new_rows;
    bool has_other_rows = false;
    for (const Statement* item : containers_) {
      const std::size_t dim = dimension_of(*item, axis.size);
      const DataVariable& before = fitted_.at(item->name);
      if (dim == item->type->sizes.size()) continue;
      axis.columns.push_back(item->name);
      if (dim < before.dims.size()) axis.fitted_rows = before.dims[dim];
      const auto after = given_.find(item->name);
      if (after == given_.end() || dim >= after->second.dims.size()) continue;
      new_rows = after->second.dims[dim];
      std::vector<int> first(std::min(axis.fitted_rows, *new_rows));
      std::iota(first.begin(), first.end(), 0);
      has_other_rows |= !have_same_numbers(before, select_rows(after->second, dim, first));
    }
    axis.begins_with_fitted = new_rows ? !has_other_rows : !is_stated;
    // Binding the data refuses a size that is out of this range.
    const double count = is_stated ? stated->second.values[0] : axis.fitted_rows;
    axis.new_rows = new_rows.value_or(count >= 0 && count < 0x1p31 ? static_cast<int>(count) : 0);
    return axis;
  }

  void add(const Expression& size, bool has_outcomes) {
    if (axes_.size() == max_axes || std::ranges::count(axes_, size.text, &RowAxis::size) > 0) return;
    RowAxis axis = measured(size);
    axis.has_outcomes = has_outcomes;
    axis.has_groups = !has_outcomes && sizes_parameter(size);
    for (const Statement& item : tree_[Section::data]) {
      if (item.type && item.type->sizes.empty() && mentions(size, item.name))
        axis.counts.push_back(item.name);
    }
    // In a size such as J * T, the number of groups counts no rows.
    if (axis.counts.size() > 1) {
      std::erase_if(axis.counts, [&](const std::string& name) {
        return any_parameter_size([&](const Expression& x) { return mentions(x, name); });
      });
    }
    axes_.push_back(std::move(axis));
  }

  const Tree& tree_;
  const Data &fitted_, &given_;
  const std::vector<std::string>& outcomes_;
  std::vector<const Statement*> containers_;
  std::vector<RowAxis> axes_;
};

}  // namespace

std::vector<RowAxis> find_row_axes(const Program& program, const Data& fitted, const Data& given,
                                   const std::vector<std::string>& outcomes) {
  return AxisFinder(program.checked().tree, fitted, given, outcomes).find();
}

std::vector<std::string> density_data(const Program& program) {
  const Tree& tree = program.checked().tree;
  const Liveness density = density_liveness(tree);
  std::vector<std::string> names;
  for (const Statement& item : tree[Section::data]) {
    if (item.type && density.is_live(item.slot)) names.push_back(item.name);
  }
  return names;
}

DataVariable select_rows(const DataVariable& variable, std::size_t dim, const std::vector<int>& rows) {
  DataVariable result{variable.dims, {}, variable.source};
  result.dims[dim] = static_cast<int>(rows.size());
  std::size_t width = 1;
  for (std::size_t d = dim + 1; d < variable.dims.size(); ++d) width *= variable.dims[d];
  const std::size_t stride = width * variable.dims[dim];
  for (std::size_t first = 0; stride > 0 && first + stride <= variable.values.size(); first += stride) {
    for (const int row : rows) {
      const auto entry = std::span(variable.values).subspan(first + row * width, width);
      result.values.insert(result.values.end(), entry.begin(), entry.end());
    }
  }
  return result;
}

}  // namespace warpfrog::stan
