#include "host/api/bridge.hpp"

namespace warpfrog::api {
namespace {

Real apply(std::string_view name, engine::Real (*operation)(engine::Real), Scalar x) {
  return at({name, x.place}, [&] { return Bridge::out(operation(Bridge::in(x.real))); });
}

// The operation takes its source place from `b`, because `+=` has no place for its left side.
Real apply(std::string_view name, engine::Real (*operation)(engine::Real, engine::Real), Scalar a, Scalar b) {
  return at({name, b.place}, [&] { return Bridge::out(operation(Bridge::in(a.real), Bridge::in(b.real))); });
}

}  // namespace

double Real::value() const {
  if (is_known()) return number_;
  throw Error("Real::value: this number depends on a parameter. To branch on it, use `select`");
}

Real operator-(Scalar x) { return apply("operator -", engine::operator-, x); }
Real operator+(Scalar a, Scalar b) { return apply("operator +", engine::operator+, a, b); }
Real operator-(Scalar a, Scalar b) { return apply("operator -", engine::operator-, a, b); }
Real operator*(Scalar a, Scalar b) { return apply("operator *", engine::operator*, a, b); }
Real operator/(Scalar a, Scalar b) { return apply("operator /", engine::operator/, a, b); }
Real operator<(Scalar a, Scalar b) { return apply("operator <", engine::operator<, a, b); }
Real operator<=(Scalar a, Scalar b) { return apply("operator <=", engine::operator<=, a, b); }
Real operator>(Scalar a, Scalar b) { return apply("operator >", engine::operator>, a, b); }
Real operator>=(Scalar a, Scalar b) { return apply("operator >=", engine::operator>=, a, b); }
Real operator==(Scalar a, Scalar b) { return apply("operator ==", engine::operator==, a, b); }
Real operator!=(Scalar a, Scalar b) { return apply("operator !=", engine::operator!=, a, b); }
Real operator&&(Scalar a, Scalar b) { return apply("operator &&", engine::operator&&, a, b); }
Real operator||(Scalar a, Scalar b) { return apply("operator ||", engine::operator||, a, b); }
Real operator!(Scalar x) { return apply("operator !", engine::operator!, x); }

Real select(Scalar condition, Real yes, Real no) {
  return at({"select", condition.place}, [&] {
    return Bridge::out(engine::select(Bridge::in(condition.real), Bridge::in(yes), Bridge::in(no)));
  });
}

}  // namespace warpfrog::api
