// What a value of a program depends on, as far as new rows are concerned.
#pragma once

#include <string>

#include "models/stan/syntax/source.hpp"

namespace warpfrog::stan {

// Why a value has no meaning for new rows. It is an error only if the value reaches a result.
struct Hindrance {
  // When a value has several hindrances, the kind that comes last in this list is kept.
  enum class Kind {
    none,
    // A loop carries the value from one row to the next.
    carried,
    // The value depends on the number of its row, or on the rows before it.
    order,
    // The value is a parameter that belongs to one fitted row.
    latent,
    // The value depends on the other rows in some other way.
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
  // The value has an entry for each row of `axis`. The bits of `dims` are the dimensions that run over rows.
  int axis = no_axis;
  unsigned dims = 0;
  // A bit for each axis whose current row, in a loop over rows, the value depends on.
  unsigned current_rows = 0;
  // The axis whose rows the value counts or numbers, if it is such an integer.
  int counts = no_axis;
  // A bit for the depth of each loop whose counter the value depends on.
  unsigned counters = 0;

  // The value is computed across rows, or from their number, so it differs between fitted and new rows.
  bool is_statistic = false;
  // The value is a statistic of rows that depend on parameters or random numbers.
  bool is_total = false;
  // The value includes a distribution of whole rows.
  bool is_likelihood = false;
  // The value uses a statistic that is held at its fitted value.
  bool is_kept = false;
  // The value uses new data that has no rows.
  bool is_setting = false;
  bool is_random = false;
  bool has_outcome = false;
  // The value numbers the fitted rows, as the counter of a loop nested in a loop over the new rows does.
  bool is_fitted_row = false;
  // The value has rows, but what they were in the fit is not available.
  bool lacks_fitted = false;

  // The name of a variable that the value needs and the new data lacks.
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

  // Adds the dependences of `other`, except for its shape and the axis that it counts.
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

  // Merges two alternatives. The lower axis wins, because the outcomes' axes are numbered first.
  void join(const Dependence& other) {
    absorb(other);
    if (!is_position()) counts = other.counts;
    if (other.has_rows() && (!has_rows() || other.axis < axis)) {
      axis = other.axis;
      dims = other.dims;
    }
  }

  // Marks the value as a statistic that is computed across its rows.
  void reduce() {
    axis = counts = no_axis;
    dims = 0;
    is_statistic = true;
    is_total = is_random;
    is_setting = is_kept = false;
  }
};

}  // namespace warpfrog::stan
