// The first call of a model's function, which finds its variables and its data.
#pragma once

#include "host/api/recorder.hpp"

namespace warpfrog::api {

struct Declarations {
  struct Output {
    engine::Variable variable;
    Constraint::Form form = Constraint::Form::elementwise;
    Kind kind = Kind::real;
  };

  // Parameters first, then transformed parameters, then generated quantities.
  std::vector<Output> outputs;
  std::vector<engine::Variable> data_variables;
  Data data;
};

Declarations find_declarations(const std::function<void(Context&)>& function);

}  // namespace warpfrog::api
