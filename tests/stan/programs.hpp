// Ways to run a short program in a test.
#pragma once

#include <string>
#include <vector>

#include "models/stan/model.hpp"

namespace warpfrog::testing {

using Numbers = std::vector<double>;

Model model_of(const std::string& text, const Data& data = {});

// A model block over the parameters `a` and `b`.
Model of_two(const std::string& body, const std::string& functions = "");

// The elements of the generated quantities that `body` declares. `functions` are defined before it.
Numbers generate(const std::string& body, const std::string& functions = "");

// The message of the UserError from reading, binding or tracing the program. Fails the test without one.
std::string refusal(const std::string& text, const Data& data = {});
void expect_refusal(const std::string& text, const std::string& words, const Data& data = {});

// The traced log density, or -infinity at a rejected point.
double density(const Model& model, const Numbers& point);

// The trace gives the interpreter's value at each point, and its finite differences as the gradient.
void expect_faithful_density(const Model& model, const std::vector<Numbers>& points);

// The traced outputs are the interpreter's. Returns them.
Numbers faithful_outputs(const Model& model, const Numbers& point, std::uint64_t stream = 1);

}  // namespace warpfrog::testing
