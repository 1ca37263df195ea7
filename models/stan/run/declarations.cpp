// Evaluates sizes and constraints, and reads the variables of the data and parameters blocks.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/stan/run/bind.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

Value uninitialized(const DeclaredType& type, std::vector<int> dims, const std::string& /*name*/) {
  const double mark = type.kind == Kind::integer ? std::numeric_limits<int>::min() : std::nan("");
  return Value::filled(type.kind, std::move(dims), Real::data(mark));
}

}  // namespace

struct Interpreter::Part {
  const DeclaredType& type;
  // The value that holds this part for every entry of the enclosing arrays of tuples.
  Value& leaf;
  std::size_t outer_rank;
  int entry;
  std::string name;

  std::vector<int> dims() const { return {leaf.dims().begin() + outer_rank, leaf.dims().end()}; }
  int free_size() const { return unconstrained_size(type.form, type.kind, dims()); }

  Value get() const {
    if (outer_rank == 0) return leaf;
    const std::size_t size = element_count(dims());
    const std::span<const Real> elements = leaf.elements().subspan(entry * size, size);
    return {type.kind, dims(), {elements.begin(), elements.end()}};
  }

  void set(const Value& value) const {
    std::ranges::copy(value.elements(),
                      leaf.mutable_elements().begin() + std::ptrdiff_t{entry} * value.size());
  }

  // Visits the parts in Stan's order: entry by entry, and member by member within an entry.
  void split(const std::function<void(const Part&)>& visit) const {
    if (type.kind != Kind::tuple) return visit(*this);
    const int count = element_count(dims());
    for (int k = 0; k < count; ++k) {
      for (std::size_t m = 0; m < type.members.size(); ++m) {
        Part{type.members[m], leaf.mutable_members()[m], leaf.dims().size(), entry * count + k,
             fmt::format("{}.{}", name, m + 1)}
            .split(visit);
      }
    }
  }
};

void Interpreter::evaluate_sizes(const DeclaredType& type, std::vector<int>& dims) {
  for (const Expression& size : type.sizes) {
    dims.push_back(static_cast<int>(shape(size, nullptr).value()));
    at(size, nullptr);
    if (dims.back() < 0)
      throw UserError(fmt::format("the size {} is {}, but must not be negative", size.text, dims.back()));
  }
  if (std::ssize(type.sizes) < type.array_rank + own_rank(type.kind)) dims.push_back(dims.back());
}

Value Interpreter::build(const DeclaredType& type, std::vector<int> dims, const std::string& name,
                         const MakeLeaf& make_leaf) {
  const Place place = place_;
  evaluate_sizes(type, dims);
  place_ = place;
  if (type.kind != Kind::tuple) return make_leaf(type, std::move(dims), name);
  std::vector<Value> members;
  for (const DeclaredType& member : type.members) {
    members.push_back(build(member, dims, fmt::format("{}.{}", name, members.size() + 1), make_leaf));
  }
  return Value::tuple(std::move(members), std::move(dims));
}

Value Interpreter::blank(const DeclaredType& type) { return build(type, {}, {}, uninitialized); }

Constraint Interpreter::constraint(const DeclaredType& type) {
  const auto evaluate = [&](const Expression& bound) {
    return bound ? std::optional(value(bound)) : std::nullopt;
  };
  return {type.form, evaluate(type.lower), evaluate(type.upper), evaluate(type.offset),
          evaluate(type.multiplier)};
}

void Interpreter::for_each_part(const Statement& declaration, const std::function<void(const Part&)>& visit) {
  Part{*declaration.type, globals_[declaration.slot].value, 0, 0, declaration.name}.split(visit);
}

void Interpreter::check_constraints(const Statement& declaration) {
  if (!declaration.type->is_constrained()) return;
  for_each_part(declaration, [&](const Part& part) {
    const Constraint limits = constraint(part.type);
    at(declaration);
    require_constraint(limits, part.get(), part.name);
  });
}

void Interpreter::read_data(const Data& data) {
  with_places([&] {
    for (const Statement& item : setting_.tree[Section::data]) {
      if (!item.type) continue;
      at(item);
      std::optional<Value> stand_in;
      globals_[item.slot].value =
          build(*item.type, {}, item.name, [&](const auto& type, auto dims, const auto& name) {
            if (data_listener_ != nullptr && !data.contains(name)) {
              if ((stand_in = data_listener_->stand_in(name, type.kind, dims))) return *stand_in;
            }
            return bind(data, name, type.kind, std::move(dims));
          });
      if (stand_in) continue;
      try {
        check_constraints(item);
      } catch (const DomainError& error) {
        throw UserError(origin(data, item.name) + error.what());
      }
    }
  });
}

void Interpreter::constrain_part(const Statement& declaration, const Part& part, const Constraint& constraint,
                                 std::span<const Real> free) {
  at(declaration);
  std::vector<Real> log_jacobian;
  part.set(constrain(constraint, part.type.kind, part.dims(), free, log_jacobian));
  for (const Real term : log_jacobian) add_term(term);
  if (listener_ != nullptr) listener_->parameter(part.name, constraint, part.get(), free);
}

void Interpreter::for_each_parameter(
    const std::function<void(const Statement&, const Part&, int first)>& visit) {
  with_places([&] {
    int first = 0;
    for (const Statement& item : setting_.tree[Section::parameters]) {
      if (!item.type) continue;
      declare(item);
      for_each_part(item, [&](const Part& part) {
        visit(item, part, first);
        first += part.free_size();
      });
    }
  });
}

void Interpreter::read_parameters(std::span<const Real> point) {
  for_each_parameter([&](const Statement& item, const Part& part, int first) {
    constrain_part(item, part, constraint(part.type), point.subspan(first, part.free_size()));
  });
}

void Interpreter::read_parameters(const Data& values, std::span<double> point) {
  for_each_parameter([&](const Statement& item, const Part& part, int first) {
    const Constraint limits = constraint(part.type);
    const std::span<double> free = point.subspan(first, part.free_size());
    at(item);
    if (values.contains(part.name)) {
      Value leaf =
          bind(values, part.name, part.type.kind, {part.leaf.dims().begin(), part.leaf.dims().end()});
      const Value given = Part{part.type, leaf, part.outer_rank, part.entry, part.name}.get();
      read_free(limits, given, origin(values, part.name), part.name, free);
    }
    // The bounds of later parameters may depend on this one.
    constrain_part(item, part, limits, std::vector<Real>(free.begin(), free.end()));
  });
}

void Interpreter::set_parameters(const MakeParameter& make) {
  for_each_parameter([&](const Statement& item, const Part& part, int /*first*/) {
    const Constraint limits = constraint(part.type);
    at(item);
    const Value given(part.type.kind, part.dims(), make(limits, part.get(), part.name));
    require_constraint(limits, given, part.name);
    part.set(given);
  });
}

void Interpreter::run(Section section) {
  with_places([&] {
    section_ = section;
    execute_in_turn(setting_.tree[section]);
    for (const Statement& item : setting_.tree[section]) {
      if (item.type) check_constraints(item);
    }
  });
}

void Interpreter::measure(Section section, const MakeLeaf& visit) {
  with_places([&] {
    for (const Statement& item : setting_.tree[section]) {
      at(item);
      if (item.type) build(*item.type, {}, item.name, visit);
    }
  });
}

}  // namespace warpfrog::stan
