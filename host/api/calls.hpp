// Calls the library that Stan programs call. C++ has fewer types than Stan, so where no overload takes the
// arguments as they are, the one is chosen that needs the fewest of them converted.
#pragma once

#include "host/api/bridge.hpp"
#include "models/stan/run/listener.hpp"

namespace warpfrog::api {

void require_whole(engine::Real x, std::string_view what);

// Converts the arguments to suit the result. Throws UserError, with the signatures, if no overload fits.
const Implementation& resolve(std::string_view function, std::vector<engine::Value>& arguments);

engine::Value run(const Implementation& function, std::span<const engine::Value> arguments);

// A distribution at an outcome.
class Statement {
 public:
  Statement(const Distribution& distribution, const Value& outcome);

  // Returns the outcome, converted to the type that the distribution takes.
  const engine::Value& outcome() const { return arguments_[0]; }

  void add_terms(const std::function<void(engine::Real)>& add) const;

  // Describes the statement to a listener. `observed` is empty for a prior. The result refers to this object.
  stan::Stated stated(std::string_view observed) const;

 private:
  stan::Bounds bounds() const;
  void add_terms(const Implementation& density, std::span<const engine::Value> arguments,
                 const std::function<void(engine::Real)>& add) const;

  const Distribution& distribution_;
  std::string function_;
  std::vector<engine::Value> arguments_;
  const Implementation* density_;
};

engine::Value draw(const Distribution& distribution);

}  // namespace warpfrog::api
