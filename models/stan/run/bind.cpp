#include "models/stan/run/bind.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/syntax/source.hpp"

namespace warpfrog::stan {
namespace {

std::string shape(std::span<const int> dims) {
  return dims.empty() ? "a scalar" : "of size " + to_string(dims);
}

std::string element_name(const std::string& name, std::span<const int> dims, std::size_t position) {
  std::string indexes;
  for (auto size = dims.rbegin(); size != dims.rend(); position /= *size++) {
    indexes = fmt::format("{}{}{}", position % *size + 1, indexes.empty() ? "" : ", ", indexes);
  }
  return indexes.empty() ? name : fmt::format("{}[{}]", name, indexes);
}

[[noreturn]] void refuse_missing(const Data& data, const std::string& name) {
  std::vector<std::string_view> names;
  for (const auto& entry : data) names.emplace_back(entry.first);
  if (data.empty()) throw UserError(fmt::format("'{}' needs a value, but no data was given", name));
  const std::string& file = data.begin()->second.source;
  const bool one_file =
      std::ranges::all_of(data, [&](const auto& entry) { return entry.second.source == file; });
  throw UserError(fmt::format("'{}' is missing from {}{}", name,
                              one_file && !file.empty() ? file : "the data", suggestion(name, names)));
}

void require_integers(const DataVariable& given, const std::string& name, const std::string& origin) {
  using Limits = std::numeric_limits<int>;
  for (std::size_t i = 0; i < given.values.size(); ++i) {
    const double x = given.values[i];
    if (x >= Limits::min() && x <= Limits::max() && x == static_cast<int>(x)) continue;
    throw UserError(fmt::format("{}{} is {}, but must be an integer{}", origin,
                                element_name(name, given.dims, i), x,
                                x == std::floor(x) ? " that fits in 32 bits" : ""));
  }
}

// A simplex or the like that was printed to six digits misses its constraint by rounding, and stands for the
// valid value beside it. Any other value is returned as it is.
Value without_rounding(const Constraint& constraint, const Value& given) {
  constexpr double tolerance = 2e-5;
  if (constraint.form == Constraint::Form::elementwise) return given;
  try {
    std::vector<Real> log_jacobian;
    const Value valid = constrain(constraint, given.kind(), {given.dims().begin(), given.dims().end()},
                                  free_numbers(constraint, given), log_jacobian);
    double largest = 1;
    for (const Real x : given.elements()) largest = std::max(largest, std::abs(x.value()));
    const auto is_near = [&](Real a, Real b) {
      return std::abs(a.value() - b.value()) <= tolerance * largest;
    };
    return std::ranges::equal(valid.elements(), given.elements(), is_near) ? valid : given;
  } catch (const DomainError&) {
    return given;
  }
}

}  // namespace

Value bind(const Data& data, const std::string& name, Kind kind, std::vector<int> dims) {
  const bool is_empty = std::ranges::count(dims, 0) > 0;
  const auto found = data.find(name);
  if (found == data.end()) {
    if (!is_empty) refuse_missing(data, name);
    return Value::filled(kind, std::move(dims), 0);
  }
  const DataVariable& given = found->second;
  if (!given.fault.empty())
    throw UserError(fmt::format("{}cannot read '{}': {}", origin(data, name), name, given.fault));
  if (is_empty ? !given.values.empty() : given.dims != dims) {
    throw UserError(fmt::format("{}'{}' is {}, but is declared {}{}", origin(data, name), name,
                                shape(given.dims), dims.empty() ? "as " : "to be ", shape(dims)));
  }
  if (kind == Kind::integer) require_integers(given, name, origin(data, name));

  if (dims.empty()) return {Real::data(given.values[0]), kind};
  const std::size_t rows = kind == Kind::matrix ? dims.end()[-2] : 1,
                    cols = kind == Kind::matrix ? dims.back() : 1;
  std::vector<double> numbers(given.values.size());
  auto next = given.values.begin();
  for (std::size_t first = 0; first < numbers.size(); first += rows * cols) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < cols; ++j) numbers[first + i + j * rows] = *next++;
    }
  }
  return Value::from_numbers(kind, std::move(dims), Series(std::move(numbers)));
}

void read_free(const Constraint& constraint, const Value& given, const std::string& origin,
               const std::string& name, std::span<double> free) {
  const Value start = without_rounding(constraint, given);
  require_constraint(constraint, start, origin + name);
  std::ranges::copy(unconstrain(constraint, start), free.begin());
  if (!std::ranges::all_of(free, [](double x) { return std::isfinite(x); })) {
    throw UserError(fmt::format("{}'{}' must be finite and strictly inside its constraints", origin, name));
  }
}

std::string origin(const Data& data, const std::string& name) {
  const auto found = data.lower_bound(name);
  const bool named = found != data.end() && found->first.starts_with(name) && !found->second.source.empty();
  return named ? found->second.source + ": " : "";
}

}  // namespace warpfrog::stan
