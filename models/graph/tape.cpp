#include "models/graph/tape.hpp"

namespace warpfrog {
namespace {

// A full tape takes about 400 MB, and holds a dozen operations on each of a million rows.
constexpr std::size_t max_operands = std::size_t{1} << 24;

}  // namespace

Real Tape::result(const Primitive& primitive, std::span<const Real> operands, double value) {
  Tape* tape = current_;
  if (tape == nullptr || tape->is_full()) return Real::data(value);
  tape->primitives_.push_back(&primitive);
  tape->operands_.insert(tape->operands_.end(), operands.begin(), operands.end());
  tape->starts_.push_back(tape->operands_.size());
  return Real::datum(value, first_entry + tape->size() - 1);
}

Tape::Entry Tape::entry(int origin) const {
  const std::size_t k = origin - first_entry;
  return {primitives_[k], std::span(operands_).subspan(starts_[k], starts_[k + 1] - starts_[k])};
}

bool Tape::is_full() const { return operands_.size() >= max_operands; }

}  // namespace warpfrog
