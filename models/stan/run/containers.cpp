#include "models/stan/run/containers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/claim.hpp"

namespace warpfrog::stan {
namespace {

bool same_dims(std::span<const int> a, std::span<const int> b) {
  return std::ranges::equal(a, b) || (element_count(a) == 0 && element_count(b) == 0);
}

int total_size(const Value& value) {
  int size = value.size();
  for (const Value& member : value.members()) size += total_size(member);
  return size;
}

std::string joined(std::string_view open, int count, const std::function<std::string(int)>& item,
                   std::string_view close) {
  std::string text(open);
  for (int i = 0; i < count; ++i) text += (i == 0 ? "" : ",") + item(i);
  return text += close;
}

}  // namespace

Value stack(std::span<const Value> entries) {
  const Value& first = entries[0];
  std::vector<int> dims(1 + first.dims().size(), static_cast<int>(entries.size()));
  std::ranges::copy(first.dims(), dims.begin() + 1);
  std::vector<Real> elements;
  elements.reserve(claim_elements(dims));
  for (const Value& entry : entries) {
    if (!std::ranges::equal(entry.dims(), first.dims())) {
      throw UserError(fmt::format("the entries have different sizes, {} and {}", to_string(first.dims()),
                                  to_string(entry.dims())));
    }
    elements.insert(elements.end(), entry.elements().begin(), entry.elements().end());
  }
  if (first.kind() != Kind::tuple) return {first.kind(), std::move(dims), std::move(elements)};
  std::vector<Value> members;
  for (std::size_t m = 0; m < first.members().size(); ++m) {
    std::vector<Value> column;
    for (const Value& entry : entries) column.push_back(entry.members()[m]);
    members.push_back(stack(column));
  }
  return Value::tuple(std::move(members), std::move(dims));
}

Value matrix_of_rows(std::span<const Value> rows) {
  const Value array = stack(rows);
  const std::vector<int> dims(array.dims().begin(), array.dims().end());
  std::vector<Real> elements(array.size());
  for (int i = 0; i < array.size(); ++i) elements[stored_position(i, dims[0], dims[1])] = array[i];
  return {Kind::matrix, dims, std::move(elements)};
}

bool same_sizes(const Value& a, const Value& b) {
  return same_dims(a.dims(), b.dims()) && std::ranges::equal(a.members(), b.members(), same_sizes);
}

void require_assignable(std::span<const int> dims, const Value& value) {
  if (same_dims(dims, value.dims())) return;
  throw UserError(fmt::format("the left side has size {}, but the right side has size {}", to_string(dims),
                              to_string(value.dims())));
}

void require_assignable(const Value& target, const Value& value) {
  require_assignable(target.dims(), value);
  for (std::size_t m = 0; m < target.members().size(); ++m)
    require_assignable(target.members()[m], value.members()[m]);
}

Value select(Real condition, const Value& yes, const Value& no) {
  if (!same_sizes(yes, no))
    throw Untraceable("the size of this value depends on a parameter or a random number");
  Value result = no;
  const std::span<Real> elements = result.mutable_elements();
  for (int i = 0; i < yes.size(); ++i) elements[i] = select(condition, yes[i], elements[i]);
  for (std::size_t m = 0; m < yes.members().size(); ++m) {
    result.mutable_members()[m] = select(condition, yes.members()[m], no.members()[m]);
  }
  return result;
}

void append_elements(const Value& value, std::vector<Real>& elements) {
  elements.insert(elements.end(), value.elements().begin(), value.elements().end());
  for (const Value& member : value.members()) append_elements(member, elements);
}

Real& element_at(Value& value, int index) {
  if (value.kind() != Kind::tuple) return value.mutable_elements()[index];
  Value* member = value.mutable_members().data();
  while (index >= total_size(*member)) index -= total_size(*member++);
  return element_at(*member, index);
}

void demote_literals(Value& value, std::size_t tolerated) {
  if (value.packed() != nullptr || value.row()) return;
  if (value.kind() == Kind::tuple) {
    for (Value& member : value.mutable_members()) demote_literals(member, tolerated);
  }
  std::vector<Real> seen;
  for (const Real element : value.elements()) {
    if (!element.is_literal() || std::ranges::any_of(seen, [&](Real x) { return identical(x, element); }))
      continue;
    seen.push_back(element);
    if (seen.size() > tolerated) break;
  }
  if (seen.size() <= tolerated) return;
  for (Real& element : value.mutable_elements()) {
    if (element.is_literal()) element = Real::data(element.value());
  }
}

void for_each_leaf(const Value& value, const std::string& name,
                   const std::function<void(const std::string&, const Value&)>& visit) {
  if (value.kind() != Kind::tuple) return visit(name, value);
  for (std::size_t m = 0; m < value.members().size(); ++m) {
    for_each_leaf(value.members()[m], fmt::format("{}.{}", name, m + 1), visit);
  }
}

std::string printed(const Value& value) {
  const auto number = [&](Real x) {
    if (!x.is_known()) return to_string(x);
    return value.kind() == Kind::integer ? fmt::format("{}", static_cast<long>(x.value()))
                                         : fmt::format("{:g}", x.value());
  };
  if (value.array_rank() > 0)
    return joined(
        "[", value.dims()[0], [&](int i) { return printed(value.entry(i)); }, "]");
  if (value.kind() == Kind::tuple) {
    return joined(
        "(", static_cast<int>(value.members().size()), [&](int m) { return printed(value.members()[m]); },
        ")");
  }
  if (value.is_scalar()) return number(value.scalar());
  if (value.kind() != Kind::matrix)
    return joined(
        "[", value.size(), [&](int i) { return number(value[i]); }, "]");
  const auto row = [&](int i) {
    return joined(
        "[", value.cols(), [&](int j) { return number(value(i, j)); }, "]");
  };
  return joined("[", value.rows(), row, "]");
}

}  // namespace warpfrog::stan
