// Converts between the public types and the engine's, which have many of the same names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "models/library/library.hpp"
#include "models/stan/data.hpp"
#include "warpfrog/fit.hpp"

namespace warpfrog::api {

namespace engine = ::warpfrog;

// One call of a model's function, on this thread.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call();

  // Returns null outside a model's function.
  static Call* current();

  virtual void add_term(engine::Real term) = 0;

  const std::uint32_t serial;
  // Null where random numbers are not allowed.
  RandomSource* random = nullptr;

 private:
  Call* outer_;
};

struct Bridge {
  // C++ numbers enter as data, because as literals, rows with a 0 or a 1 would each get code of their own.
  // Both overloads throw UserError for a value that another call has traced.
  static engine::Real in(Real x);
  static engine::Value in(const Value& x);
  static Real out(engine::Real x);
  static Value out(engine::Value x);

  static const std::string& family(const Distribution& x) { return x.family_; }
  static const std::vector<Value>& parameters(const Distribution& x) { return x.parameters_; }
  static const std::optional<std::pair<Real, Real>>& bounds(const Distribution& x) { return x.bounds_; }
  static const std::string& name(const Type& x) { return x.name_; }
  static const std::vector<int>& sizes(const Type& x) { return x.sizes_; }

  using Source = Model::Source;
  using Run = Fit::Run;
  static const std::shared_ptr<const Source>& source(const Model& model) { return model.source_; }
  static const Run& run(const Fit& fit) { return *fit.run_; }
  static Fit fit(std::shared_ptr<const Run> run) { return Fit(std::move(run)); }
};

// The numbers of a known value, with the last index running fastest.
std::vector<double> numbers_of(const engine::Value& value);
// `source` names the values in messages.
Data as_data(const Values& values, const std::string& source);

// Attributes the nodes that are made from now on to this operation and its place in the source.
void set_site(Name operation);

// Rethrows the current UserError with the operation and its place. Inside a model's function the error keeps
// its type, which the engine acts on. Outside it becomes an Error.
[[noreturn]] void throw_at(Name operation);

template <class Work>
auto at(Name operation, Work work) {
  try {
    set_site(operation);
    return work();
  } catch (const UserError&) {
    throw_at(operation);
  }
}

// Spells an option as this API's messages name it: `target_accept`, or `metric = dense`.
std::string field_spelling(const std::string& id, const std::string& value);
std::vector<std::string> spelt_as_fields(std::vector<std::string> messages);

// Turns a UserError into an Error, for public functions that do not know where the user called them.
template <class Work>
auto translated(Work work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw Error(spelt(error.what(), field_spelling));
  }
}

}  // namespace warpfrog::api
