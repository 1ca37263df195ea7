#include "host/api/bridge.hpp"

#include <fmt/core.h>

#include <atomic>

#include "models/graph/graph.hpp"
#include "models/graph/hash.hpp"
#include "models/stan/run/containers.hpp"

namespace warpfrog::api {

struct Value::Storage {
  engine::Value value;
  // The serial number of the call that traced the value, or 0 if the value is known.
  std::uint32_t serial;
};

namespace {

thread_local Call* current_call = nullptr;
std::atomic<std::uint32_t> calls_made = 0;

// A node of another graph would silently stand for something else.
void require_current(std::uint32_t serial) {
  if (current_call != nullptr && current_call->serial == serial) return;
  throw UserError(
      "this depends on a parameter, so it can be used only during the call of the model's function that made "
      "it, and on that thread");
}

}  // namespace

Call::Call() : serial(++calls_made), outer_(std::exchange(current_call, this)) {}
Call::~Call() { current_call = outer_; }
Call* Call::current() { return current_call; }

engine::Real Bridge::in(Real x) {
  if (x.is_known()) return engine::Real::data(x.number_);
  require_current(x.run_);
  return engine::Real::node(x.node_);
}

engine::Value Bridge::in(const Value& x) {
  if (!x.storage_) return {in(x.scalar_), x.is_integer_ ? Kind::integer : Kind::real};
  if (x.storage_->serial != 0) require_current(x.storage_->serial);
  return x.storage_->value;
}

Real Bridge::out(engine::Real x) {
  if (x.is_known()) return x.value();
  Real result;
  result.node_ = x.id();
  result.run_ = current_call->serial;
  return result;
}

Value Bridge::out(engine::Value x) {
  if (x.kind() == Kind::tuple) throw UserError("its result is a tuple, which only a Stan program can hold");
  Value result(x.is_scalar() ? out(x.scalar()) : Real());
  result.is_integer_ = x.kind() == Kind::integer;
  if (x.is_scalar()) return result;
  const std::uint32_t serial = x.is_known() ? 0 : current_call->serial;
  result.storage_ = std::make_shared<const Value::Storage>(Value::Storage{std::move(x), serial});
  return result;
}

std::vector<double> numbers_of(const engine::Value& value) {
  std::vector<double> numbers(value.size());
  const std::size_t rows = value.rows(), cols = value.cols();
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = value[static_cast<int>(stan::stored_position(i, rows, cols))].value();
  return numbers;
}

Data as_data(const Values& values, const std::string& source) {
  Data data;
  for (const auto& [name, value] : values)
    data[name] = {value.sizes(), numbers_of(Bridge::in(value)), source};
  return data;
}

std::string field_spelling(const std::string& id, const std::string& value) {
  return fmt::format("`{}{}{}`", id == "set" ? "values" : id, value.empty() ? "" : " = ", value);
}

std::vector<std::string> spelt_as_fields(std::vector<std::string> messages) {
  for (std::string& message : messages) message = spelt(message, field_spelling);
  return messages;
}

void set_site(Name operation) {
  Graph* graph = Graph::current();
  if (graph == nullptr) return;
  graph->set_site(
      static_cast<Site>(mix_hash(std::hash<std::string_view>()(operation.text), operation.place.line)));
}

void throw_at(Name operation) {
  try {
    throw;
  } catch (const UserError& error) {
    const Place place = operation.place;
    const std::string where = place.file != nullptr ? fmt::format("{}:{}: ", place.file, place.line) : "";
    const std::string message = fmt::format("{}{}: {}", where, operation.text, error.what());
    if (current_call == nullptr) throw Error(spelt(message, field_spelling));
    if (dynamic_cast<const DomainError*>(&error) != nullptr) throw DomainError(message);
    throw UserError(message);
  }
}

}  // namespace warpfrog::api
