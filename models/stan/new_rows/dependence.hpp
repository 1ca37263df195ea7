// What a value of a program depends on, as far as new rows are concerned.
#pragma once

#include <string>

#include "models/stan/syntax/source.hpp"

namespace warpfrog::stan {

// Why a value has no meaning for new rows. It is an error only if the value reaches a result.
struct Hindrance {
  // Where several meet, the last of these kinds is kept.
  enum class Kind {
    none,
    // A loop carries it from one row to the next.
    carried,
    // It depends on the number of its row, or on the rows before it.
    order,
    // It is a parameter that belongs to one fitted row.
    latent,
    // It depends on the other rows in any other way.
    mixing,
  };

  Kind kind = Kind::none;
  Place place = 0;
  std::string cause = {};

  explicit operator bool() const { return kind != Kind::none; }
  bool operator==(const Hindrance&) const = default;
};

inline constexpr int no_axis = -1;

// Axes, dimensions and depths of loops are kept as sets of bits.
constexpr unsigned bit(int position) { return position >= 0 && position < 32 ? 1U << position : 0; }

struct Dependence {
  // The value has an entry for each row of this axis, along the dimensions `dims`.
  int axis = no_axis;
  unsigned dims = 0;
  // The axes whose current row, in a loop over rows, went into it.
  unsigned current_rows = 0;
  // It is an integer that counts or numbers the rows of this axis.
  int counts = no_axis;
  // The depths of the loops whose counters went into it.
  unsigned counters = 0;

  // It is computed across rows, or from their number, so the fitted rows give it another value.
  bool is_statistic = false;
  // It is a statistic of rows that depend on parameters or random numbers.
  bool is_total = false;
  // It has a distribution of whole rows in it.
  bool is_likelihood = false;
  // A statistic went into it at its fitted value.
  bool is_kept = false;
  // New data that is not in rows went into it.
  bool is_setting = false;
  bool is_random = false;
  bool has_outcome = false;
  // It numbers the fitted rows, as the counter of a loop inside one over the new rows does.
  bool is_fitted_row = false;
  // It has rows, but their values for the fitted rows are not at hand.
  bool lacks_fitted = false;

  // A variable that went into it and that the new data lacks.
  std::string missing = {};
  Hindrance hindrance = {};

  bool operator==(const Dependence&) const = default;

  bool has_rows() const { return axis != no_axis; }
  bool is_per_row() const { return has_rows() || current_rows != 0; }
  bool is_position() const { return counts != no_axis; }
  bool is_size() const { return is_position() && is_statistic; }

  void hinder(const Hindrance& other) {
    if (other.kind > hindrance.kind) hindrance = other;
  }

  // Takes on all but the shape of `other`, and what it counts.
  void absorb(const Dependence& other) {
    current_rows |= other.current_rows;
    counters |= other.counters;
    is_statistic |= other.is_statistic;
    is_total |= other.is_total;
    is_likelihood |= other.is_likelihood;
    is_kept |= other.is_kept;
    is_setting |= other.is_setting;
    is_random |= other.is_random;
    has_outcome |= other.has_outcome;
    is_fitted_row |= other.is_fitted_row;
    lacks_fitted |= other.lacks_fitted;
    if (missing.empty()) missing = other.missing;
    hinder(other.hindrance);
  }

  // For a value that is either this or `other`. Of two axes the first wins, since the outcomes' come first.
  void join(const Dependence& other) {
    absorb(other);
    if (!is_position()) counts = other.counts;
    if (other.has_rows() && (!has_rows() || other.axis < axis)) {
      axis = other.axis;
      dims = other.dims;
    }
  }

  // Makes it a statistic of its rows.
  void reduce() {
    axis = counts = no_axis;
    dims = 0;
    is_statistic = true;
    is_total = is_random;
    is_setting = is_kept = false;
  }
};

}  // namespace warpfrog::stan
