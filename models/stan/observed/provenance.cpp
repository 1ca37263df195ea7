#include "models/stan/observed/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/stan/checked.hpp"
#include "models/stan/run/containers.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::size_t max_origins = Tape::first_entry;

bool is_copy(Real x) { return x.origin() >= 0 && x.origin() < Tape::first_entry; }

bool repeats_origin(std::span<const Real> elements) {
  std::vector<int> origins;
  for (const Real x : elements) {
    if (is_copy(x)) origins.push_back(x.origin());
  }
  std::ranges::sort(origins);
  return std::ranges::adjacent_find(origins) != origins.end();
}

}  // namespace

int Provenance::source_index(int origin) const {
  return static_cast<int>(std::ranges::upper_bound(sources_, origin, {}, &Source::first_origin) -
                          sources_.begin()) -
         1;
}

std::optional<Real> Provenance::derivation(int origin) const {
  const auto found = derivations_.find(origin);
  return found == derivations_.end() ? std::nullopt : std::optional(found->second);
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
                      static_cast<int>(values_.size()),
                      value.size()});
  const std::size_t rows = value.rows(), cols = value.cols();
  const std::span<Real> elements = value.mutable_elements();
  const bool is_expansion = repeats_origin(elements);
  const bool has_copies = std::ranges::any_of(elements, is_copy);
  // A filter reads a few neighbours, and a summary reads much of a column.
  const double summary_reads = std::max(3.0, 0.5 * value.size());
  Roots roots(*this, tape_);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Real& x = elements[stored_position(i, rows, cols)];
    const int origin = static_cast<int>(values_.size());
    values_.push_back(x.value());
    if (x.is_literal() || (is_copy(x) && !is_expansion)) continue;
    if (x.origin() >= 0) derivations_.emplace(origin, x);
    if (has_copies && roots.of(x).reads >= summary_reads) fillers_.insert(origin);
    x = Real::datum(x.value(), origin);
  }
}

Roots::Root Roots::of(Real x) {
  if (x.origin() < 0) return {};
  if (is_copy(x)) {
    const std::optional<Real> derivation = provenance_.derivation(x.origin());
    return derivation ? of(*derivation) : Root{provenance_.source_index(x.origin()), 1};
  }
  const int wanted = x.origin() - Tape::first_entry;
  while (std::ssize(entries_) <= wanted) {
    Root whole;
    for (const Real operand : tape_.entry(Tape::first_entry + static_cast<int>(entries_.size())).operands) {
      const Root part = of(operand);
      if (part.source == none || (is_scalar(part.source) && whole.source != none)) continue;
      if (whole.source == none || is_scalar(whole.source)) whole = {part.source};
      if (whole.source != part.source) whole.source = several;
      whole.reads += part.reads;
    }
    entries_.push_back(whole);
  }
  return entries_[wanted];
}

TaggedModel::TaggedModel(Program program, const Data& data, std::uint32_t seed, NewData new_data)
    : provenance(std::move(new_data)), model(bind(std::move(program), data, seed, provenance)) {}

Model TaggedModel::bind(Program program, const Data& data, std::uint32_t seed, Provenance& provenance) {
  const Tape::Scope recording(&provenance.tape_);
  return {std::move(program), data, seed, &provenance};
}

TaggedModel::TaggedModel(Model function, const Data& data) : model(std::move(function)) {
  for (const Variable& variable : model.data_variables()) {
    Value value = Value::from_numbers(variable.is_integer ? Kind::integer : Kind::real, variable.dims,
                                      Series(data.at(variable.name).values));
    provenance.settle(variable.name, value);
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
