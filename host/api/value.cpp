#include <fmt/core.h>

#include "host/api/calls.hpp"
#include "models/library/checks.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/indexing.hpp"

namespace warpfrog::api {
namespace {

using stan::Index;

constexpr int max_choices = 1 << 16;
constexpr Place nowhere{nullptr, 0};
// The kinds are in the order of Value::Kind.
constexpr Kind kinds[] = {Kind::integer, Kind::vector, Kind::row_vector, Kind::matrix};

std::vector<int> dims_of(Kind kind, std::size_t rows, std::size_t columns, std::size_t size) {
  const auto as_int = [](std::size_t count) {
    return static_cast<int>(std::min<std::size_t>(count, std::numeric_limits<int>::max()));
  };
  std::vector<int> dims =
      kind == Kind::matrix ? std::vector{as_int(rows), as_int(columns)} : std::vector{as_int(size)};
  element_count(dims);
  return dims;
}

void require_rank(const engine::Value& container, std::size_t least, std::size_t most,
                  std::string_view advice) {
  if (container.dims().size() >= least && container.dims().size() <= most) return;
  throw UserError(fmt::format("the value has type {}{}", to_string(container.type()), advice));
}

// Converts an index from 0-based to Stan's 1-based. The engine checks the range of an unknown index.
engine::Real stan_index(engine::Real index, int size) {
  require_whole(index, "an index");
  if (index.is_known() && !(index.value() >= 0 && index.value() < size))
    throw UserError(fmt::format("index {} is out of range: the size is {}", index.value(), size));
  return index + 1;
}

Index single(const engine::Value& container, std::size_t dimension, Scalar index) {
  return {.first = stan_index(Bridge::in(index.real), container.dims()[dimension])};
}

Real element(const engine::Value& container, std::span<Index> indexes) {
  const std::array positions = {indexes.front().first, indexes.back().first};
  const int offset = stan::element_offset(container, std::span(positions).first(indexes.size()));
  return Bridge::out(offset >= 0 ? container[offset]
                                 : stan::read_indexed(container, indexes, max_choices).scalar());
}

}  // namespace

Value::Value(Kind kind, std::size_t rows, std::size_t columns, std::vector<double> elements)
    : Value(at({"Value", nowhere}, [&] {
        const engine::Kind own = kinds[static_cast<int>(kind)];
        std::vector<int> dims = dims_of(own, rows, columns, elements.size());
        return Bridge::out(engine::Value::from_numbers(own, std::move(dims), Series(std::move(elements))));
      })) {}

Value::Value(Kind kind, std::size_t rows, std::size_t columns, const std::vector<Real>& elements)
    : Value(at({"Value", nowhere}, [&] {
        const engine::Kind own = kinds[static_cast<int>(kind)];
        std::vector<engine::Real> inner;
        inner.reserve(elements.size());
        for (const Real x : elements) inner.push_back(Bridge::in(x));
        return Bridge::out({own, dims_of(own, rows, columns, elements.size()), std::move(inner)});
      })) {}

Value Value::from_entries(const std::vector<Value>& entries) {
  return at({"Value", nowhere}, [&] {
    if (entries.empty()) return Bridge::out({engine::Kind::vector, {0, 0}, {}});
    std::vector<engine::Value> inner;
    for (const Value& entry : entries) inner.push_back(Bridge::in(entry));
    // The array takes the kind of its first entry, so that entry is promoted to fit all the others.
    for (const engine::Value& entry : inner) inner[0] = inner[0].promoted(entry.type());
    return Bridge::out(stan::stack(inner));
  });
}

std::vector<int> Value::sizes() const {
  return at({"sizes", nowhere}, [&] {
    const engine::Value own = Bridge::in(*this);
    return std::vector(own.dims().begin(), own.dims().end());
  });
}

int Value::size() const {
  return at({"size", nowhere}, [&] { return Bridge::in(*this).size(); });
}

Real Value::scalar() const {
  if (!storage_) return scalar_;
  throw Error(fmt::format("Value::scalar: the value is a container, of size {}", to_string(sizes())));
}

std::vector<Real> Value::elements() const {
  return at({"elements", nowhere}, [&] {
    const engine::Value own = Bridge::in(*this);
    std::vector<Real> all(own.size());
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = Bridge::out(own[static_cast<int>(stan::stored_position(i, own.rows(), own.cols()))]);
    return all;
  });
}

Real Value::operator[](Scalar index) const {
  return at({"operator []", index.place}, [&] {
    const engine::Value own = Bridge::in(*this);
    require_rank(own, 1, 1, ", and [i] needs one dimension. See (i, j) and row(i)");
    std::array indexes = {single(own, 0, index)};
    return element(own, indexes);
  });
}

Real Value::operator()(Scalar row, Scalar column) const {
  return at({"operator ()", row.place}, [&] {
    const engine::Value own = Bridge::in(*this);
    require_rank(own, 2, 2, ", and (i, j) needs two dimensions");
    std::array indexes = {single(own, 0, row), single(own, 1, column)};
    return element(own, indexes);
  });
}

Value Value::operator[](const Container& indexes) const {
  return at({"operator []", indexes.place}, [&] {
    const engine::Value own = Bridge::in(*this), given = Bridge::in(indexes.value);
    require_rank(own, 1, -1, ", which cannot be indexed");
    require_rank(given, 1, 1, ", and a list of indexes has one dimension");
    std::vector<engine::Real> list(given.size());
    for (int i = 0; i < given.size(); ++i) list[i] = stan_index(given[i], own.dims()[0]);
    Index index{.form = Index::Form::list,
                .list = engine::Value::vector(std::move(list), engine::Kind::integer)};
    return Bridge::out(stan::read_indexed(own, {&index, 1}, max_choices));
  });
}

Value Value::row(Scalar index) const {
  return at({"row", index.place}, [&] {
    const engine::Value own = Bridge::in(*this);
    require_rank(own, 1, -1, ", which has no rows");
    std::array indexes = {single(own, 0, index)};
    return Bridge::out(stan::read_indexed(own, indexes, max_choices));
  });
}

Value Value::column(Scalar index) const {
  return at({"column", index.place}, [&] {
    const engine::Value own = Bridge::in(*this);
    require_rank(own, 2, 2, ", which has no columns");
    std::array indexes = {Index{.form = Index::Form::range}, single(own, 1, index)};
    return Bridge::out(stan::read_indexed(own, indexes, max_choices));
  });
}

}  // namespace warpfrog::api
