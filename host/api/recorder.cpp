#include "host/api/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/wording.hpp"
#include "models/stan/run/scratch.hpp"
#include "models/stan/syntax/type_names.hpp"

namespace warpfrog::api {
namespace {

[[noreturn]] void refuse_change() {
  throw UserError("the model's function must declare the same variables, with the same sizes, in every call");
}

// Bounds of 0 and 1 become literals, so that they vanish from the kernel as they do for a Stan program.
std::optional<engine::Value> bound_of(const std::optional<Value>& given) {
  if (!given) return std::nullopt;
  engine::Value bound = Bridge::in(*given);
  if (!bound.is_scalar() || !bound.is_known()) return bound;
  const double number = bound.scalar().value();
  return number == 0 || number == 1 ? engine::Value(number) : bound;
}

Recorder::Parameter parameter_of(std::string_view name, const Type& type, const Bounds& bounds) {
  const stan::TypeName* known = stan::find_type(Bridge::name(type));
  const std::vector<int>& dims = Bridge::sizes(type);
  if (known == nullptr || std::ssize(dims) < own_rank(known->kind))
    throw UserError(
        fmt::format("{} with {} is not a type", Bridge::name(type), counted(dims.size(), "size")));
  if (known->kind == Kind::matrix && known->max_sizes == 1 && dims.back() != dims.end()[-2])
    throw UserError(fmt::format("a {} is square", known->name));
  const bool is_bounded = bounds.lower || bounds.upper, is_scaled = bounds.offset || bounds.multiplier;
  if ((is_bounded || is_scaled) && known->form != Constraint::Form::elementwise)
    throw UserError(fmt::format("a {} takes no bounds, offset or multiplier", known->name));
  if (is_scaled && (is_bounded || known->kind == Kind::integer))
    throw UserError("an offset or a multiplier belongs to a real type without bounds");
  return {std::string(name),
          {known->form, bound_of(bounds.lower), bound_of(bounds.upper), bound_of(bounds.offset),
           bound_of(bounds.multiplier)},
          known->kind,
          dims};
}

}  // namespace

void Recorder::record(const std::function<void(Context&)>& function) {
  function(*this);
  require_all(Role::parameter);
  require_all(Role::transformed_parameter);
}

void Recorder::require_all(Role role) const {
  if (expected_ == nullptr) return;
  const auto found = counts_.find(role);
  const std::size_t count = found == counts_.end() ? 0 : found->second;
  if (std::cmp_not_equal(std::ranges::count(*expected_, role, &engine::Variable::role), count))
    refuse_change();
}

void Recorder::expect(const engine::Variable& variable) {
  const std::size_t index = counts_[variable.role]++;
  if (expected_ == nullptr) return;
  const auto first = std::ranges::lower_bound(*expected_, variable.role, {}, &engine::Variable::role);
  if (std::cmp_greater_equal(index, expected_->end() - first)) refuse_change();
  const engine::Variable& before = *(first + static_cast<std::ptrdiff_t>(index));
  if (before.role != variable.role || before.name != variable.name || before.dims != variable.dims)
    refuse_change();
}

engine::Value Recorder::constrained(const Parameter& parameter, std::span<const engine::Real> free) {
  std::vector<engine::Real> log_jacobian;
  engine::Value value = constrain(parameter.constraint, parameter.kind, parameter.dims, free, log_jacobian);
  for (const engine::Real term : log_jacobian) add_term(term);
  return value;
}

template <class Work>
auto Recorder::statement(Name name, Work work) {
  return at(name, [&] {
    if (Call::current() != this)
      throw UserError("the Context can be used only on the thread that it came on");
    if (random != nullptr) throw UserError("inside `generate`, only the Generator can be used");
    return work();
  });
}

Value Recorder::parameter(Name name, const Type& type, const Bounds& bounds) {
  return statement(name, [&] {
    const Parameter parameter = parameter_of(name.text, type, bounds);
    const engine::Variable variable{parameter.name, parameter.dims, Role::parameter,
                                    parameter.kind == Kind::integer};
    expect(variable);
    engine::Value value = make(parameter);
    declared(variable, value);
    return Bridge::out(std::move(value));
  });
}

void Recorder::prior(const Argument& x, const Distribution& distribution) {
  statement({Bridge::family(distribution), x.place}, [&] { stated(Statement(distribution, x.value)); });
}

void Recorder::observe(Name name, const Value& outcome, const Distribution& distribution) {
  statement(name, [&] { observed(name.text, Statement(distribution, outcome)); });
}

void Recorder::observe(Name name, const Value& outcome, Real log_likelihood) {
  statement(name, [&] { observed(name.text, Bridge::in(outcome), Bridge::in(log_likelihood)); });
}

void Recorder::add(const Argument& log_density) {
  statement({"add", log_density.place}, [&] {
    const engine::Value terms = Bridge::in(log_density.value);
    added(terms.is_scalar() ? terms.scalar() : engine::sum(terms.elements()));
  });
}

void Recorder::require(Scalar holds, std::string_view otherwise) {
  statement({"require", holds.place},
            [&] { engine::require(Bridge::in(holds.real) != 0, [&] { return std::string(otherwise); }); });
}

void Recorder::output(Name name, const Value& value) {
  at(name, [&] {
    const engine::Value own = Bridge::in(value);
    const engine::Variable variable{
        std::string(name.text),
        {own.dims().begin(), own.dims().end()},
        random != nullptr ? Role::generated_quantity : Role::transformed_parameter,
        own.kind() == Kind::integer};
    expect(variable);
    declared(variable, own);
  });
}

void Recorder::generate(const std::function<void(Generator&)>& block) {
  if (random != nullptr) throw UserError("generate: its blocks cannot be nested");
  generated([&](RandomSource& source) {
    const stan::Override allowed(random, &source);
    block(*this);
  });
}

Value Recorder::data(Name name, const Value& value) {
  statement(name, [&] { stored(name.text, Bridge::in(value)); });
  return value;
}

Value Recorder::draw(const Distribution& distribution, const char* file, int line) {
  return at({Bridge::family(distribution), Place{file, line}},
            [&] { return Bridge::out(api::draw(distribution)); });
}

}  // namespace warpfrog::api
