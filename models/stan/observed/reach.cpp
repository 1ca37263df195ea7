#include "models/stan/observed/reach.hpp"

#include <algorithm>
#include <bit>

#include "models/graph/hash.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::stan {

namespace op = operations;

constexpr Primitive factor_node{.evaluate = [](const double* x) { return x[0]; },
                                .partial = [](int i, const Real*, Real) { return Real(i == 0 ? 1 : 0); }};
constexpr Primitive datum_node{.evaluate = [](const double* x) { return x[0]; }};

void Reach::absorb(const Reach& part) {
  hash = mix_hash(hash, part.hash);
  density = join(density, part.density);
  tail = join(tail, part.tail);
  first_read = std::min(first_read, part.first_read);
  last_read = std::max(last_read, part.last_read);
  reads += std::min(part.reads, std::numeric_limits<int>::max() - reads);
  varies |= part.varies;
  reads_data |= part.reads_data;
  lacks_data |= part.lacks_data;
  reads_summary |= part.reads_summary;
  has_factor |= part.has_factor;
  has_prior |= part.has_prior;
  has_loose |= part.has_loose;
  has_residual |= part.has_residual;
}

Reach Reaches::of(Real x) const {
  if (x.is_known()) {
    return {.hash = mix_hash(1, std::bit_cast<std::uint64_t>(x.value())),
            .value = x.value(),
            .reads_data = !x.is_literal() && x.value() != 0};
  }
  while (std::ssize(reaches_) <= x.id()) reaches_.push_back(compute(static_cast<NodeId>(reaches_.size())));
  return reaches_[x.id()];
}

Reach Reaches::of(const Value& value) const {
  if (value.packed() != nullptr)
    return {.hash = std::bit_cast<std::uint64_t>(value.packed()), .reads_data = true};
  if (value.row()) return of(*value.row());
  Reach whole;
  for (const Value& member : value.members()) whole.absorb(of(member));
  for (const Real x : value.elements()) whole.absorb(of(x));
  return whole;
}

void Reaches::set(Real x, const Reach& reach) {
  of(x);
  reaches_[x.id()] = reach;
}

bool Reaches::is_subtracted(NodeId id, std::size_t operand) const {
  const Primitive* primitive = graph_.node(id).primitive;
  if (primitive != &op::multiply)
    return primitive == &op::negate || (primitive == &op::subtract && operand == 1);
  const Real other = graph_.operands(id)[1 - operand];
  return other.is_known() && other.value() < 0;
}

// A weight or a mask of 0 takes its other factor out, as in `y * (1 - missing) + imputed * missing`.
bool Reaches::is_times_zero(NodeId id, std::size_t operand) const {
  const Primitive* primitive = graph_.node(id).primitive;
  if (primitive != &op::multiply && primitive != &op::dot) return false;
  const Real other = graph_.operands(id)[operand ^ 1];
  return other.is_known() && other.value() == 0;
}

// With fewer than three numbers, a summary cannot be told from a difference of neighbours.
bool Reaches::reads_whole_variable(const Reach& reach) const {
  if (reach.reads < 3) return false;
  const Provenance::Source& source = provenance_->source_of(reach.last_read);
  return source.size >= 3 && reach.reads >= source.size && reach.first_read <= source.first_origin &&
         reach.last_read == source.first_origin + source.size - 1;
}

Reach Reaches::compute(NodeId id) const {
  const Primitive& primitive = *graph_.node(id).primitive;
  const std::span<const Real> x = graph_.operands(id);
  Reach own{.hash = std::bit_cast<std::uint64_t>(&primitive)};
  thread_local std::vector<double> values;
  values.clear();
  for (std::size_t i = 0; i < x.size(); ++i) {
    Reach part = is_times_zero(id, i) ? Reach{} : of(x[i]);
    if (part.tail != nobody && is_subtracted(id, i)) part.tail = nobody;
    own.absorb(part);
    values.push_back(part.value);
  }
  if (primitive.evaluate == nullptr && &primitive != &op::sum && &primitive != &op::dot) {
    // The node is an input, an array or a part of a block, so its value is not known here.
    own.hash = mix_hash(own.hash, id);
    own.varies = true;
    own.reads_data |= &primitive == &op::column;
  }
  if (!own.varies) own.value = op::evaluate(primitive, values);
  if (&primitive == &datum_node) {
    own.density = own.first_read = own.last_read = x[0].origin();
    own.hash = mix_hash(own.hash, own.density);
    own.reads = 1;
    own.lacks_data = provenance_->source_of(own.density).is_missing;
  } else if (!own.varies && !own.has_factor && reads_whole_variable(own)) {
    return {.hash = own.hash,
            .value = own.value,
            .reads_data = true,
            .lacks_data = own.lacks_data,
            .is_summary = true,
            .reads_summary = true};
  }
  return own;
}

}  // namespace warpfrog::stan
