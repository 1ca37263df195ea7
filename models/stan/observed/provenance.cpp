#include "models/stan/observed/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/stan/checked.hpp"
#include "models/stan/run/containers.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::size_t max_origins = std::size_t{1} << 30;

bool repeats_origin(std::span<const Real> elements) {
  std::vector<int> origins;
  for (const Real x : elements) {
    if (x.origin() >= 0) origins.push_back(x.origin());
  }
  std::ranges::sort(origins);
  return std::ranges::adjacent_find(origins) != origins.end();
}

}  // namespace

const Provenance::Source& Provenance::source_of(int origin) const {
  return *std::prev(std::ranges::upper_bound(sources_, origin, {}, &Source::first_origin));
}

std::string Provenance::element_name(int origin) const {
  const Source& source = source_of(origin);
  std::string indexes;
  int position = origin - source.first_origin;
  for (auto size = source.dims.rbegin(); size != source.dims.rend(); position /= *size++) {
    indexes = fmt::format("{}{}{}", position % *size + 1, indexes.empty() ? "" : ",", indexes);
  }
  return indexes.empty() ? source.name : fmt::format("{}[{}]", source.name, indexes);
}

Observation Provenance::observation(std::span<const int> origins) const {
  const auto [first, last] = std::ranges::minmax(origins);
  const Source& source = source_of(first);
  Observation result{source.name, first - source.first_origin, element_name(first), {}, source.is_integer};
  if (last != first) result.name += ".." + element_name(last);
  for (const int origin : origins) {
    result.values.push_back(source_of(origin).is_missing ? std::nan("") : values_[origin]);
  }
  return result;
}

std::optional<Value> Provenance::stand_in(const std::string& name, Kind kind, const std::vector<int>& dims) {
  if (std::ranges::count(new_data_.optional, name) == 0) return {};
  missing_.push_back(name);
  // An integer has no NaN, and 1 is safe as an index.
  return Value::filled(kind, dims, Real::data(kind == Kind::integer ? 1 : std::nan("")));
}

void Provenance::settle(const std::string& name, Value& value) {
  if (value.kind() == Kind::tuple) {
    int member = 0;
    for (Value& part : value.mutable_members()) settle(fmt::format("{}.{}", name, ++member), part);
    return;
  }
  if (values_.size() + value.size() > max_origins) {
    throw UserError(fmt::format("observations can be traced in at most {} numbers of data", max_origins));
  }
  sources_.push_back({name,
                      {value.dims().begin(), value.dims().end()},
                      value.kind() == Kind::integer,
                      std::ranges::count(missing_, name) > 0,
                      static_cast<int>(values_.size())});
  const std::size_t rows = value.rows(), cols = value.cols();
  const std::span<Real> elements = value.mutable_elements();
  const bool is_expansion = repeats_origin(elements);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Real& x = elements[stored_position(i, rows, cols)];
    if (!x.is_literal() && (x.origin() < 0 || is_expansion))
      x = Real::datum(x.value(), static_cast<int>(values_.size()));
    values_.push_back(x.value());
  }
}

SourceLine line_at(const Program& program, Place place) {
  const std::string_view text = program.text();
  const std::string_view before = text.substr(0, place);
  const std::size_t start = text.find_first_not_of(" \t", before.rfind('\n') + 1);
  return {static_cast<int>(std::ranges::count(before, '\n')) + 1,
          std::string(text.substr(start, text.find_first_of("\r\n", place) - start))};
}

std::vector<std::string> outcome_variables(const Program& program) {
  const Tree& tree = program.checked().tree;
  std::vector<std::string> names;
  for (const Statement& item : tree[Section::data]) {
    if (item.type && std::ranges::count(tree.observed, item.slot) > 0) names.push_back(item.name);
  }
  return names;
}

}  // namespace warpfrog::stan
