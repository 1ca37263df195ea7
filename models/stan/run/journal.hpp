// Variables under conditions that are not known.
//
// A variable always holds its value on the path being traced, so numbers stay known inside a branch. The
// journal records the writes made there, element by element, and merges them where paths meet.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "models/library/value.hpp"

namespace warpfrog::stan {

struct Slot {
  Value value;
  // Counts declarations, so it tells apart the variables that have had this slot.
  std::uint64_t birth = 0;
};

class Journal {
 public:
  // A position in the journal. Only the variables that were declared before a mark matter to it.
  struct Mark {
    std::size_t writes;
    std::uint64_t births;
  };

  struct Location {
    std::uint64_t birth;
    int element;
    Slot* slot;

    auto operator<=>(const Location&) const = default;
  };

  using Changes = std::map<Location, Real>;

  // Returns an empty journal for the same variables.
  Journal fresh() const {
    Journal journal;
    journal.births_ = births_;
    return journal;
  }

  void declare(Slot& slot, Value value) {
    slot.value = std::move(value);
    slot.birth = ++births_;
  }

  void write(Slot& slot, int element, Real value, Real condition);

  Mark mark() const { return {writes_.size(), births_}; }
  void forget(Mark mark) { writes_.resize(mark.writes); }

  // Restores the variables to their values at the mark, and returns the values that this overwrote.
  Changes undo(Mark mark);
  static void apply(const Changes& changes);
  using Select = Real (*)(Real choice, Real yes, Real no);
  static void merge(Real choice, const Changes& yes, const Changes& no, Select select);

  // Merges all paths since the mark into the variables. `condition` is the one that held at the mark.
  void join(Mark mark, Real condition);

 private:
  struct Write {
    Location location;
    Real before, after, condition;
  };

  std::vector<Write> writes_;
  std::uint64_t births_ = 0;
};

}  // namespace warpfrog::stan
