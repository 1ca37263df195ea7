#include "models/stan/run/indexing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/checks.hpp"
#include "models/graph/lookup.hpp"
#include "models/library/claim.hpp"
#include "models/library/rows.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {
namespace {

using Form = Index::Form;

[[noreturn]] void refuse_index(double index, int size) {
  throw UserError(size == 0
                      ? fmt::format("index {} is out of range: there are no elements", index)
                      : fmt::format("index {} is out of range: it must be between 1 and {}", index, size));
}

int position_of(Real index, int size) {
  if (!index.is_known())
    throw Untraceable("a range or an array of indexes depends on a parameter or a random number");
  if (!(index.value() >= 1 && index.value() <= size)) refuse_index(index.value(), size);
  return static_cast<int>(index.value()) - 1;
}

// Returns the range's start, counting from 0, and its length.
std::pair<int, int> range_of(const Index& range, int size) {
  const Real last = range.last.value_or(size);
  if (range.first.is_known() && last.is_known() && last.value() < range.first.value()) return {0, 0};
  const int first = position_of(range.first, size);
  return {first, position_of(last, size) - first + 1};
}

struct Selection {
  Kind kind;
  std::vector<int> dims;
  // The offsets are in the result's storage order, and are valid until this thread's next selection.
  std::span<const int> offsets;
};

// Replaces each offset by one for every position that `index` picks. Returns the number of positions.
int extend(std::vector<int>& offsets, const Index& index, int size) {
  if (index.form == Form::single) {
    const int position = position_of(index.first, size);
    for (int& offset : offsets) offset = offset * size + position;
    return 1;
  }
  const auto [first, count] = index.list ? std::pair(0, index.list->size()) : range_of(index, size);
  const std::span<const Real> list = index.list ? index.list->elements() : std::span<const Real>();
  const int before = static_cast<int>(offsets.size());
  offsets.resize(std::max(before, claim_elements(std::array{before, count})));
  for (int i = before - 1; i >= 0; --i) {
    const int base = offsets[i] * size;
    for (int k = 0; k < count; ++k)
      offsets[i * count + k] = base + (list.empty() ? first + k : position_of(list[k], size));
  }
  offsets.resize(static_cast<std::size_t>(before) * count);
  return count;
}

Selection select_known(const Value& container, std::span<const Index> indexes) {
  static const Index all{Form::range};
  thread_local std::vector<int> offsets;
  const auto index = [&](std::size_t dimension) -> const Index& {
    return dimension < indexes.size() ? indexes[dimension] : all;
  };
  const std::span<const int> dims = container.dims();
  const std::size_t array_rank = container.array_rank();
  const bool is_matrix = container.kind() == Kind::matrix;
  Selection selection;
  offsets.assign(1, 0);
  for (std::size_t d = 0; d < dims.size(); ++d) {
    // A matrix is stored by columns, so its last two dimensions trade places.
    const std::size_t dimension = is_matrix && d >= array_rank ? 2 * array_rank + 1 - d : d;
    const int count = extend(offsets, index(dimension), dims[dimension]);
    if (index(dimension).form != Form::single) selection.dims.push_back(count);
  }
  selection.kind = indexed_kind(container.kind(), index(array_rank).form == Form::single,
                                index(array_rank + 1).form == Form::single);
  if (selection.kind == Kind::matrix) std::swap(selection.dims.end()[-1], selection.dims.end()[-2]);
  selection.offsets = offsets;
  return selection;
}

Value read_known(const Value& container, std::span<const Index> indexes) {
  if (indexes.size() == 1 && indexes[0].list) {
    if (auto rows = gather_rows(container, *indexes[0].list)) return *rows;
  }
  Selection selection = select_known(container, indexes);
  if (container.kind() == Kind::tuple) {
    std::vector<Value> members;
    for (const Value& member : container.members()) members.push_back(read_known(member, indexes));
    return Value::tuple(std::move(members), std::move(selection.dims));
  }

  std::vector<Real> elements;
  elements.reserve(selection.offsets.size());
  for (const int offset : selection.offsets) elements.push_back(container[offset]);
  return {selection.kind, std::move(selection.dims), std::move(elements)};
}

bool is_unknown(const Index& index) { return index.form == Form::single && !index.first.is_known(); }

bool is_unknown_list(const Index& index) { return index.list && !index.list->is_known(); }

void require_within(Real index, int size) {
  if (index.is_known()) return void(position_of(index, size));
  if (size == 0) throw UserError("an index is out of range: there are no elements");
  // The two checks are separate, since the bounds of an integer parameter may imply either one.
  checks::stop_unless(index >= 1);
  checks::stop_unless(index <= Real::data(size));
}

void require_choosable(Real index, int size, int max_choices) {
  if (size > max_choices) {
    throw Untraceable(
        "an index that depends on a parameter or a random number chooses among too many elements");
  }
  require_within(index, size);
}

// Returns the distance in `result` between the elements that neighbours in the list at `dimension` pick.
int stride_of(const Value& result, std::span<const Index> indexes, std::size_t dimension) {
  std::vector<int> dims(result.dims().begin(), result.dims().end());
  auto axis = static_cast<std::size_t>(std::ranges::count_if(
      indexes.first(dimension), [](const Index& index) { return index.form != Form::single; }));
  if (result.kind() == Kind::matrix && axis + 2 >= dims.size()) {
    std::swap(dims.end()[-1], dims.end()[-2]);
    axis = 2 * dims.size() - 3 - axis;
  }
  return element_count(std::span(dims).subspan(axis + 1));
}

// Reads as if every entry of the list were 1, then 2, and so on, and selects by each entry's real value.
Value read_by_unknown_list(const Value& container, std::span<Index> indexes, std::size_t dimension,
                           int max_choices) {
  if (container.kind() == Kind::tuple)
    throw Untraceable("an array of indexes into tuples depends on a parameter or a random number");
  const Value list = *indexes[dimension].list;
  const int size = container.dims()[dimension];
  for (const Real entry : list.elements()) require_choosable(entry, size, max_choices);
  std::optional<Value> result;
  for (int k = 1; k <= size; ++k) {
    indexes[dimension].list = Value::filled(Kind::integer, {list.size()}, Real::data(k));
    const Value reading = read_indexed(container, indexes, max_choices / size);
    const int stride = stride_of(reading, indexes, dimension);
    std::vector<Real> elements(reading.elements().begin(), reading.elements().end());
    for (int i = 0; result && i < reading.size(); ++i)
      elements[i] = select(list[i / stride % list.size()] == Real::data(k), elements[i], (*result)[i]);
    result = Value(reading.kind(), {reading.dims().begin(), reading.dims().end()}, std::move(elements));
  }
  indexes[dimension].list = list;
  return std::move(*result);
}

// Gives the unknown single indexes each of their values in turn, and calls `visit` with the condition
// under which they have them.
template <class Visit>
void for_each_choice(std::span<const int> dims, std::span<Index> indexes, Real chosen, int max_choices,
                     Visit& visit) {
  const auto unknown = std::ranges::find_if(indexes, is_unknown);
  if (unknown == indexes.end()) return visit(chosen);
  const int size = dims[unknown - indexes.begin()];
  const Real index = unknown->first;
  require_choosable(index, size, max_choices);
  for (int k = 1; k <= size; ++k) {
    unknown->first = Real::data(k);
    for_each_choice(dims, indexes, chosen && index == Real::data(k), max_choices / size, visit);
  }
  unknown->first = index;
}

}  // namespace

int element_offset(const Value& container, std::span<const Real> indexes) {
  const std::span<const int> dims = container.dims();
  const std::size_t rank = indexes.size();
  int offset = 0;
  for (std::size_t d = 0; d < rank; ++d) {
    const std::size_t dimension = container.kind() == Kind::matrix && d + 2 >= rank ? 2 * rank - 3 - d : d;
    if (!indexes[dimension].is_known()) return -1;
    offset = offset * dims[dimension] + position_of(indexes[dimension], dims[dimension]);
  }
  return offset;
}

Value read_indexed(const Value& container, std::span<Index> indexes, int max_choices) {
  if (const auto list = std::ranges::find_if(indexes, is_unknown_list); list != indexes.end())
    return read_by_unknown_list(container, indexes, list - indexes.begin(), max_choices);
  std::optional<Value> result;
  auto read = [&](Real chosen) {
    Value candidate = read_known(container, indexes);
    result = result ? select(chosen, candidate, *result) : std::move(candidate);
  };
  for_each_choice(container.dims(), indexes, 1, max_choices, read);
  return std::move(*result);
}

std::optional<Value> look_up_indexed(const Value& container, std::span<const Index> indexes) {
  double choices = 1;
  for (std::size_t d = 0; d < indexes.size(); ++d)
    choices *= is_unknown(indexes[d]) ? container.dims()[d] : 1;
  if (choices < fewest_table_entries || container.kind() == Kind::tuple ||
      std::ranges::any_of(indexes, is_unknown_list))
    return std::nullopt;

  // The table holds what each choice selects, with the last unknown index running slowest.
  std::vector<Index> chosen(indexes.begin(), indexes.end());
  for (Index& index : chosen) index.first = is_unknown(index) ? 1 : index.first;
  Selection selection = select_known(container, chosen);
  std::vector<int> offsets(selection.offsets.begin(), selection.offsets.end());
  const int width = static_cast<int>(offsets.size());
  if (width == 0) return std::nullopt;
  std::vector<std::pair<std::size_t, int>> strides;
  for (std::size_t d = 0; d < indexes.size(); ++d) {
    if (!is_unknown(indexes[d])) continue;
    const int block = static_cast<int>(offsets.size()), size = container.dims()[d];
    chosen[d].first = std::min(size, 2);
    const int step = select_known(container, chosen).offsets[0] - offsets[0];
    chosen[d].first = 1;
    offsets.resize(claim_elements(std::array{block, size}));
    for (std::size_t k = block; k < offsets.size(); ++k) offsets[k] = offsets[k - block] + step;
    strides.emplace_back(d, block);
  }
  std::vector<double> numbers;
  numbers.reserve(offsets.size());
  for (const int offset : offsets) {
    if (!container[offset].is_known()) return std::nullopt;
    numbers.push_back(container[offset].value());
  }

  Real position = 0;
  for (const auto& [d, stride] : strides) {
    require_within(indexes[d].first, container.dims()[d]);
    position += (indexes[d].first - 1) * (stride == 1 ? Real(1) : Real::data(stride));
  }
  const Real table = make_table(numbers);
  std::vector<Real> elements(width);
  for (int k = 0; k < width; ++k) elements[k] = look_up(table, k == 0 ? position : position + Real::data(k));
  return Value(selection.kind, std::move(selection.dims), std::move(elements));
}

void write_indexed(const Value& container, std::span<Index> indexes, const Value& value, int max_choices,
                   const std::function<void(int, Real)>& store) {
  auto write = [&](Real chosen) {
    const Selection selection = select_known(container, indexes);
    require_assignable(selection.dims, value);
    const std::span<const Real> elements = value.elements();
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const int offset = selection.offsets[i];
      store(offset, chosen.is_known() ? elements[i] : select(chosen, elements[i], container[offset]));
    }
  };
  for_each_choice(container.dims(), indexes, 1, max_choices, write);
}

}  // namespace warpfrog::stan
