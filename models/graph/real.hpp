// The number type that models compute with.
#pragma once

#include <cstdint>
#include <span>

namespace warpfrog {

using NodeId = std::int32_t;

// A known number, or a node of the graph that is being traced. Arithmetic on known numbers happens at
// once and needs no graph. Integers and truth values (0 or 1) are Reals too.
//
// A known number is a literal or data. Identities such as `x * 1` apply to literals alone, and literals
// are written into the kernel's source, so anything that varies by row or by data set must be data.
class Real {
 public:
  constexpr Real(double literal = 0) : value_(literal) {}  // NOLINT(google-explicit-constructor)
  static constexpr Real data(double value) { return {value, data_tag}; }
  // A datum remembers its `origin`, its index in the data set. Arithmetic drops that, unless a Tape records.
  static constexpr Real datum(double value, int origin) { return {value, first_origin_tag - origin}; }
  static constexpr Real node(NodeId id) { return {0, id}; }

  constexpr bool is_known() const { return id_ < 0; }
  constexpr bool is_literal() const { return id_ == literal_tag; }
  constexpr bool is_literal(double value) const { return is_literal() && value_ == value; }
  constexpr NodeId id() const { return id_; }
  // The origin is negative for anything but a datum.
  constexpr int origin() const { return first_origin_tag - id_; }

  // Throws Untraceable unless the number is known.
  double value() const {
    if (!is_known()) throw_unknown();
    return value_;
  }

 private:
  static constexpr NodeId literal_tag = -1;
  static constexpr NodeId data_tag = -2;
  static constexpr NodeId first_origin_tag = -3;

  constexpr Real(double value, NodeId id) : value_(value), id_(id) {}
  [[noreturn]] static void throw_unknown();

  double value_;
  NodeId id_ = literal_tag;
};

// Whether both are the same node, or known numbers with the same bits.
bool identical(Real a, Real b);

Real operator-(Real x);
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
inline Real& operator+=(Real& a, Real b) { return a = a + b; }
inline Real& operator-=(Real& a, Real b) { return a = a - b; }
inline Real& operator*=(Real& a, Real b) { return a = a * b; }
inline Real& operator/=(Real& a, Real b) { return a = a / b; }

// These give 0 or 1, and evaluate both sides.
Real operator<(Real a, Real b);
Real operator<=(Real a, Real b);
Real operator>(Real a, Real b);
Real operator>=(Real a, Real b);
Real operator==(Real a, Real b);
Real operator!=(Real a, Real b);
Real operator&&(Real a, Real b);
Real operator||(Real a, Real b);
Real operator!(Real x);

// A NaN or an infinity on the side that is not chosen reaches neither the value nor the gradient.
// A known condition chooses at once, so rows that choose differently run in different loops.
Real select(Real condition, Real yes, Real no);

// a * b, but 0 where a is 0, even if b is infinite or NaN: `times_or_zero(n, log(p))`.
Real times_or_zero(Real a, Real b);

// The value of x, with no gradient.
Real detach(Real x);

// Offers two ways to one number. A kernel takes all its quick ways if that is less work, or else none.
Real shortcut(Real plain, Real quick);

Real abs(Real x);
Real floor(Real x);
Real fmax(Real a, Real b);
Real fmin(Real a, Real b);
Real square(Real x);
// `x * inv(scale)` divides once for all the rows that share a scale, where `x / scale` divides in each.
Real inv(Real x);
Real sqrt(Real x);
Real exp(Real x);
Real expm1(Real x);
Real log(Real x);
Real log1p(Real x);
Real log1p_exp(Real x);
Real inv_logit(Real x);

// These make one node whatever the length. A long one runs as a loop that a team can share.
Real sum(std::span<const Real> terms);
Real dot(std::span<const Real> a, std::span<const Real> b);

}  // namespace warpfrog
