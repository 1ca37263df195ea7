// Updates each integer parameter once, given all others. T is a double, or has a chain in each lane.
//
// An integer's blanket is the sum of the terms that read it. Integers of one colour share no term, so one
// evaluation of the blankets tries a value for each of them.
#pragma once

#include "kernels/integers/choices.hpp"
#include "kernels/random/uniforms.hpp"
#include "kernels/tables.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

constexpr int metropolis_proposals = 8;
constexpr int scratch_per_integer = 5;

// One integer, as a row of the table.
struct IntegerRow {
  static constexpr int width = 4;

  const int* row;

  WF_INLINE int input() const { return row[0]; }
  WF_INLINE int blanket() const { return row[1]; }
  WF_INLINE double lower() const { return row[2]; }
  WF_INLINE double upper() const { return row[3]; }
};

// Returns the tables of another kernel, whose offsets are the first two numbers of `entry`.
WF_INLINE Tables tables_at(Tables tables, const int* entry) {
  return {tables.indexes + entry[0], tables.numbers + entry[1]};
}

template <class T>
struct SweepOrder {
  T chain;
  T transition;
  T moves;  // 0 in a lane whose integers must stay as they are
  u32 seed;
  bool wants_chance;
};

template <class T, class Team, class Memory>
class Sweep {
 public:
  WF_INLINE Sweep(const Team& team, Tables tables, Memory value, Memory scratch, const SweepOrder<T>& order)
      : team_(team), tables_(tables), value_(value), scratch_(scratch), order_(order) {}

  // `group` holds the two offsets of the tables of `Blankets`, the number of candidates and the number of
  // colours. The size and the rows of each colour follow.
  template <class Blankets, bool Enumerates>
  WF_INLINE void update(const int* group) {
    const int* next = group + 4;
    WF_NO_UNROLL
    for (int i = 0; i < group[3]; ++i) {
      const Colour colour{tables_at(tables_, group), next + 1, *next};
      if constexpr (Enumerates) {
        gibbs<Blankets>(colour, group[2]);
      } else {
        metropolis<Blankets>(colour);
      }
      next = colour.rows + colour.size * IntegerRow::width;
    }
  }

  // The log probability of the values that the enumerated integers took, each given all the other parameters.
  // It is computed only with `wants_chance`.
  WF_INLINE T log_chance() const { return team_.sum(log_chance_); }

 private:
  static constexpr u32 purpose = 0x80000100U;

  struct Colour {
    Tables tables;
    const int* rows;
    int size;

    WF_INLINE IntegerRow operator[](int i) const { return {rows + i * IntegerRow::width}; }
  };

  WF_INLINE T& kept(const Colour& colour, int i, int field) const {
    return scratch_[field * colour.size + i];
  }

  WF_INLINE UniformPair<T> uniforms(IntegerRow integer, int use) const {
    return uniforms_at(order_.transition, integer.input(), order_.chain, order_.seed, purpose + use);
  }

  // Returns minus infinity if the integer cannot take its present value.
  WF_INLINE T log_weight(IntegerRow integer) const {
    const T blanket = value_[integer.blanket()];
    return math::select(order_.moves != 0.0 && math::abs(blanket) < math::infinity(), blanket,
                        math::splat<T>(-math::infinity()));
  }

  template <class Blankets>
  WF_INLINE void evaluate(const Colour& colour) const {
    team_.sync();
    Blankets::template call<T>(team_, colour.tables, value_);
  }

  template <class Blankets>
  WF_INLINE void gibbs(const Colour& colour, int candidates) {
    for_each(team_, colour.size, [&](int i) {
      kept(colour, i, 0) = value_[colour[i].input()];
      value_[colour[i].input()] = math::splat<T>(colour[i].lower());
    });
    WF_NO_UNROLL
    for (int k = 0; k < candidates; ++k) {
      evaluate<Blankets>(colour);
      for_each(team_, colour.size, [&](int i) { weigh_candidate(colour, i, k, k + 1 == candidates); });
    }
    team_.sync();
  }

  // The first two candidates use little scratch, which spares a binary label most of the memory traffic.
  WF_INLINE void weigh_candidate(const Colour& colour, int i, int k, bool is_last) {
    const IntegerRow integer = colour[i];
    const auto field = [&](int number) -> T& { return kept(colour, i, number); };
    const T candidate = math::splat<T>(integer.lower() + k);
    const T weight =
        integer.lower() + k <= integer.upper() ? log_weight(integer) : math::splat<T>(-math::infinity());
    Reservoir<T> choice = k == 0   ? Reservoir<T>::of_one(candidate, weight, field(0))
                          : k == 1 ? Reservoir<T>::of_one(field(0), field(1), field(0))
                                   : Reservoir<T>{field(0), field(1), field(2), field(3), field(4)};
    if (k == 1) choice.uniform = uniforms(integer, 0).first;
    if (k > 0) choice.consider(candidate, weight);
    if (is_last) {
      value_[integer.input()] = choice.value;
      if (order_.wants_chance) log_chance_ += choice.log_chance();
      return;
    }
    value_[integer.input()] = math::fmin(candidate + 1.0, math::splat<T>(integer.upper()));
    field(0) = choice.value;
    field(1) = choice.log_weight;
    if (k == 0) return;
    field(2) = choice.log_unit;
    field(3) = choice.total;
    field(4) = choice.uniform;
  }

  // The first evaluation weighs the present values, as a proposal that cannot lose.
  template <class Blankets>
  WF_INLINE void metropolis(const Colour& colour) {
    for_each(team_, colour.size, [&](int i) {
      kept(colour, i, 0) = value_[colour[i].input()];
      kept(colour, i, 1) = kept(colour, i, 2) = math::splat<T>(-math::infinity());
    });
    WF_NO_UNROLL
    for (int step = 0; step <= metropolis_proposals; ++step) {
      evaluate<Blankets>(colour);
      for_each(team_, colour.size, [&](int i) { settle_proposal(colour, i, step); });
    }
    team_.sync();
  }

  WF_INLINE void settle_proposal(const Colour& colour, int i, int step) const {
    const IntegerRow integer = colour[i];
    T &present = kept(colour, i, 0), &present_weight = kept(colour, i, 1), &to_beat = kept(colour, i, 2);
    const T proposed = value_[integer.input()];
    const T weight = log_weight(integer);
    const auto is_accepted = weight > to_beat;
    present = math::select(is_accepted, proposed, present);
    present_weight = math::select(is_accepted, weight, present_weight);
    value_[integer.input()] = present;
    if (step == metropolis_proposals) return;
    // The radius doubles with each sweep, so that an impossible start moves to a possible value nearby.
    const T search_radius = 4.0 * math::exp(math::log_two * order_.transition);
    const Jump<T> jump = propose_jump(present, present_weight, integer.lower(), integer.upper(),
                                      step % 4 == 0, search_radius, uniforms(integer, step));
    value_[integer.input()] = jump.to;
    to_beat = jump.log_weight_to_beat;
  }

  const Team& team_;
  Tables tables_;
  Memory value_;
  Memory scratch_;
  SweepOrder<T> order_;
  T log_chance_{};
};

}  // namespace warpfrog
