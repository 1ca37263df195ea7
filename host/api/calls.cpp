#include "host/api/calls.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "models/library/checks.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/syntax/source.hpp"

namespace warpfrog::api {
namespace {

using Types = std::vector<engine::Type>;

// Lists the other Stan types that a C++ value of this type may stand for, the likeliest first.
Types alternatives(const engine::Type& type) {
  const auto is = [&](Kind kind, int array_rank) {
    return type.kind == kind && type.array_rank == array_rank;
  };
  if (is(Kind::real, 0)) return {{Kind::integer}};
  if (is(Kind::vector, 0)) return {{Kind::real, 1}, {Kind::integer, 1}};
  if (is(Kind::real, 1)) return {{Kind::vector}, {Kind::integer, 1}};
  if (is(Kind::integer, 1)) return {{Kind::vector}};
  if (is(Kind::matrix, 0)) return {{Kind::vector, 1}};
  if (is(Kind::vector, 1)) return {{Kind::matrix}};
  if (is(Kind::integer, 2)) return {{Kind::matrix}, {Kind::vector, 1}};
  return {};
}

engine::Value converted(const engine::Value& x, Kind kind, std::size_t position) {
  if (kind == Kind::integer) {
    const std::string what = fmt::format("argument {}", position + 1);
    for (int i = 0; i < x.size(); ++i) require_whole(x[i], what);
  }
  std::vector<int> dims(x.dims().begin(), x.dims().end());
  if (dims.size() == 1 && x.packed()) return engine::Value::from_numbers(kind, std::move(dims), *x.packed());
  if (dims.size() == 1 && x.row()) return engine::Value::from_row(kind, x.size(), *x.row());
  // The entries of an array are the rows of a matrix.
  std::vector<engine::Real> elements(x.size());
  const std::size_t rows = kind == Kind::matrix ? dims[0] : 1, cols = kind == Kind::matrix ? dims[1] : 1;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[stan::stored_position(i, rows, cols)] =
        x[static_cast<int>(stan::stored_position(i, x.rows(), x.cols()))];
  }
  return {kind, std::move(dims), std::move(elements)};
}

// Changes exactly `changes` of the types from `first` on, and leaves them changed if that finds an overload.
const Implementation* search(std::string_view function, Types& types, std::size_t first, int changes) {
  if (changes == 0) {
    const auto match = Library::standard().find(function, types);
    return match ? match->implementation : nullptr;
  }
  for (std::size_t k = first; k < types.size(); ++k) {
    const engine::Type given = types[k];
    for (const engine::Type& other : alternatives(given)) {
      types[k] = other;
      if (const Implementation* found = search(function, types, k + 1, changes - 1)) return found;
    }
    types[k] = given;
  }
  return nullptr;
}

[[noreturn]] void refuse(std::string_view function, const Types& types) {
  const Library& library = Library::standard();
  if (!library.contains(function)) {
    throw UserError(
        fmt::format("there is no function {}{}", function, stan::suggestion(function, library.names())));
  }
  std::vector<std::string> given;
  for (const engine::Type& type : types) given.push_back(to_string(type));
  throw UserError(fmt::format("no overload takes ({}). There are:\n  {}", fmt::join(given, ", "),
                              fmt::join(library.signatures(function), "\n  ")));
}

struct Overload {
  const Implementation* implementation;
  Types types;
};

Overload find_overload(std::string_view function, std::span<const engine::Value> arguments) {
  constexpr int max_changes = 5;
  Types types;
  for (const engine::Value& argument : arguments) types.push_back(argument.type());
  for (int changes = 0; changes <= max_changes; ++changes) {
    if (const Implementation* found = search(function, types, 0, changes)) return {found, std::move(types)};
  }
  refuse(function, types);
}

}  // namespace

void require_whole(engine::Real x, std::string_view what) {
  require_value(floor(x) == x, what, x, "a whole number");
}

const Implementation& resolve(std::string_view function, std::vector<engine::Value>& arguments) {
  // Overloads are cached, because a loop asks for every row and the library parses signatures each time.
  thread_local std::unordered_map<std::string, Overload> known;
  thread_local std::string key;
  key.assign(function).push_back('(');
  for (const engine::Value& x : arguments)
    key.append({static_cast<char>(x.kind()), static_cast<char>(x.array_rank())});
  auto found = known.find(key);
  if (found == known.end()) found = known.emplace(key, find_overload(function, arguments)).first;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Kind kind = found->second.types[k].kind;
    if (arguments[k].kind() != kind) arguments[k] = converted(arguments[k], kind, k);
  }
  return *found->second.implementation;
}

engine::Value run(const Implementation& function, std::span<const engine::Value> arguments) {
  Call* call = Call::current();
  std::vector<engine::Real> log_jacobian;
  engine::Value result = function({arguments, call != nullptr ? call->random : nullptr, &log_jacobian});
  for (std::size_t i = 0; call != nullptr && i < log_jacobian.size(); ++i) call->add_term(log_jacobian[i]);
  if (!result.is_scalar()) stan::demote_literals(result, stan::tolerated_literals);
  return result;
}

Value call_with(Name function, std::span<const Value> arguments) {
  return at(function, [&] {
    std::vector<engine::Value> inner;
    inner.reserve(arguments.size());
    for (const Value& argument : arguments) inner.push_back(Bridge::in(argument));
    // Only a literal exponent turns a power into products.
    if (function.text == "pow" && inner.size() == 2 && inner[1].is_scalar() && inner[1].is_known())
      inner[1] = engine::Real(inner[1].scalar().value());
    const Implementation& implementation = resolve(function.text, inner);
    return Bridge::out(run(implementation, inner));
  });
}

}  // namespace warpfrog::api
