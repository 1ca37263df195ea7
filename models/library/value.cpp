#include "models/library/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "host/support/error.hpp"
#include "models/graph/arrays.hpp"
#include "models/graph/limits.hpp"
#include "models/library/claim.hpp"

namespace warpfrog {

int element_count(std::span<const int> dims) {
  // An empty array still has its other indexes, which loops and files go through.
  double count = 1;
  for (const int size : dims) {
    if (size < 0) throw UserError(fmt::format("a size is {}, but must not be negative", size));
    count *= std::max(size, 1);
  }
  if (count > limits().elements) {
    throw FatalError(fmt::format("the sizes of this value multiply to {}, and the limit is {} elements",
                                 count, limits().elements));
  }
  return std::ranges::count(dims, 0) > 0 ? 0 : static_cast<int>(count);
}

int claim_elements(std::span<const int> dims) {
  const int count = element_count(dims);
  claim_memory(static_cast<double>(count * sizeof(Real)));
  return count;
}

// Data is shared by every thread that runs the model.
struct Value::Deferred {
  int size = 0;
  Series<double> numbers;
  Real row;
  std::once_flag expanded;
  std::vector<Real> elements;
};

Value::Value(Real scalar, Kind kind) : kind_(kind), scalar_(scalar) {}

Value::Value(Kind kind, std::vector<int> dims, std::vector<Real> elements) : kind_(kind) {
  if (static_cast<int>(elements.size()) != element_count(dims)) {
    throw std::logic_error("a value's elements do not fill its sizes");
  }
  if (dims.empty()) {
    scalar_ = elements.front();
  } else {
    // The next operation on the value will probably need as much memory again.
    claim_memory(static_cast<double>(elements.size() * sizeof(Real)));
    storage_ = std::make_shared<Storage>(Storage{std::move(dims), std::move(elements), {}});
  }
}

Value Value::integer(int value) { return {Real::data(value), Kind::integer}; }

Value Value::vector(std::vector<Real> elements, Kind kind) {
  const int size = static_cast<int>(elements.size());
  return {kind, {size}, std::move(elements)};
}

Value Value::filled(Kind kind, std::vector<int> dims, Real element) {
  if (dims.empty()) return {element, kind};
  std::vector<Real> elements(claim_elements(dims), element);
  return {kind, std::move(dims), std::move(elements)};
}

Value Value::from_numbers(Kind kind, std::vector<int> dims, Series<double> numbers) {
  constexpr std::size_t worth_deferring = 4096;
  if (numbers.entries().size() >= worth_deferring)
    return deferred(kind, std::move(dims), std::move(numbers), 0);
  std::vector<Real> elements(numbers.entries().size());
  std::ranges::transform(numbers.entries(), elements.begin(), Real::data);
  return {kind, std::move(dims), std::move(elements)};
}

Value Value::deferred(Kind kind, std::vector<int> dims, Series<double> numbers, Real row) {
  Value result(0, kind);
  result.storage_ = std::make_shared<Storage>(Storage{std::move(dims), {}, {}, std::make_shared<Deferred>()});
  result.storage_->deferred->size = element_count(result.dims());
  result.storage_->deferred->numbers = std::move(numbers);
  result.storage_->deferred->row = row;
  return result;
}

Value Value::from_row(Kind kind, int size, Real row) { return deferred(kind, {size}, {}, row); }

const Series<double>* Value::packed() const {
  return storage_ && storage_->deferred && !storage_->deferred->numbers.empty() ? &storage_->deferred->numbers
                                                                                : nullptr;
}

std::optional<Real> Value::row() const {
  return storage_ && storage_->deferred && packed() == nullptr ? std::optional(storage_->deferred->row)
                                                               : std::nullopt;
}

int Value::deferred_size() const { return storage_->deferred->size; }

std::span<const Real> Value::deferred_elements() const {
  Deferred& deferred = *storage_->deferred;
  std::call_once(deferred.expanded, [&] {
    if (row()) {
      require_room_for_operations(deferred.size);
      deferred.elements = Graph::current()->arrays().expand(deferred.row, deferred.size);
    } else {
      deferred.elements.resize(claim_elements(dims()));
      std::ranges::transform(deferred.numbers.entries(), deferred.elements.begin(), Real::data);
    }
  });
  return deferred.elements;
}

Real Value::deferred_element(int index) const {
  return packed() != nullptr ? Real::data((*packed())[index]) : deferred_elements()[index];
}

Value Value::tuple(std::vector<Value> members, std::vector<int> array_dims) {
  Value result(0, Kind::tuple);
  result.storage_ = std::make_shared<Storage>(Storage{std::move(array_dims), {}, std::move(members)});
  return result;
}

Type Value::type() const {
  Type result{kind_, array_rank()};
  for (const Value& member : members()) {
    result.members.push_back(member.type());
    result.members.back().array_rank -= result.array_rank;
  }
  return result;
}

int Value::array_rank() const { return static_cast<int>(dims().size()) - own_rank(kind_); }

std::span<const int> Value::dims() const { return storage_ ? storage_->dims : std::span<const int>(); }

int Value::rows() const {
  if (kind_ == Kind::matrix) return storage_->dims.end()[-2];
  return kind_ == Kind::vector ? storage_->dims.back() : 1;
}

int Value::cols() const {
  return kind_ == Kind::matrix || kind_ == Kind::row_vector ? storage_->dims.back() : 1;
}

std::span<Real> Value::mutable_elements() {
  return storage_ ? std::span<Real>(own_storage().elements) : std::span<Real>(&scalar_, 1);
}

bool Value::is_known() const {
  if (storage_ && storage_->deferred) return packed() != nullptr;
  return std::ranges::all_of(elements(), &Real::is_known) && std::ranges::all_of(members(), &Value::is_known);
}

Value Value::entry(int index) const {
  if (kind_ != Kind::tuple && dims().size() == 1) return {(*this)[index], kind_};
  std::vector<int> inner(dims().begin() + 1, dims().end());
  if (kind_ == Kind::tuple) {
    std::vector<Value> entries;
    for (const Value& member : members()) entries.push_back(member.entry(index));
    return tuple(std::move(entries), std::move(inner));
  }
  const std::size_t stride = element_count(inner);
  const auto part = elements().subspan(index * stride, stride);
  return {kind_, std::move(inner), {part.begin(), part.end()}};
}

std::span<const Value> Value::members() const {
  return storage_ ? storage_->members : std::span<const Value>();
}

std::span<Value> Value::mutable_members() { return storage_ ? own_storage().members : std::span<Value>(); }

Value Value::promoted(const Type& type) const {
  Value result = *this;
  if (kind_ == Kind::integer && type.kind == Kind::real) result.kind_ = Kind::real;
  for (std::size_t i = 0; i < members().size(); ++i) {
    result.mutable_members()[i] = members()[i].promoted(type.members[i]);
  }
  return result;
}

Value::Storage& Value::own_storage() {
  if (storage_->deferred || storage_.use_count() > 1)
    claim_memory(static_cast<double>(size() * sizeof(Real)));
  if (storage_->deferred) {
    const std::span<const Real> all = elements();
    storage_ = std::make_shared<Storage>(Storage{storage_->dims, {all.begin(), all.end()}, {}});
  }
  if (storage_.use_count() > 1) storage_ = std::make_shared<Storage>(*storage_);
  return *storage_;
}

}  // namespace warpfrog
