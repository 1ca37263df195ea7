// Records arithmetic on data, which otherwise happens at once and leaves no trace.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "models/graph/primitive.hpp"

namespace warpfrog {

// While a tape is current, a result computed from numbers that have an origin gets an origin too: that of
// the entry which says how it was computed. The result stays known, so it can still be a size or an index.
class Tape {
 public:
  // Origins below this are numbers of the data set, and the others are entries of the tape.
  static constexpr int first_entry = 1 << 30;

  class Scope {
   public:
    // A null tape pauses the recording.
    explicit Scope(Tape* tape) : outer_(std::exchange(current_, tape)) {}
    ~Scope() { current_ = outer_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Tape* outer_;
  };

  struct Entry {
    const Primitive* primitive;
    std::span<const Real> operands;
  };

  // Records an operation and returns `value` as data. Call it whenever an operand has an origin.
  static Real result(const Primitive& primitive, std::span<const Real> operands, double value);

  int size() const { return static_cast<int>(primitives_.size()); }
  Entry entry(int origin) const;
  // A full tape records no more, so later results seem to depend on nothing.
  bool is_full() const;

 private:
  static inline thread_local Tape* current_ = nullptr;

  std::vector<const Primitive*> primitives_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<Real> operands_;
};

}  // namespace warpfrog
