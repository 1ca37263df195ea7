// The data variables that predictions can be plotted along.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/report/evidence.hpp"

namespace warpfrog::report {

struct Predictor {
  std::string name;
  std::vector<double> values;       // one for each element of an outcome
  std::vector<std::string> levels;  // what the values 1, 2, ... stand for, if they were text
};

// The vector or column with that name, if it has a value for each element of the outcome.
std::optional<Predictor> named_predictor(const LabelledData& data, const Outcome& outcome,
                                         const std::string& name);

// Returns the predictor that says most about the predictions, or else the elements' own order.
Predictor best_predictor(const LabelledData& data, const Outcomes& outcomes, const Outcome& outcome);

// Throws UserError for an unknown predictor, and suggests some of `others`.
[[noreturn]] void refuse_predictor(const std::string& name, const std::vector<std::string>& others);
std::vector<std::string> predictor_names(const LabelledData& data, const Outcome& outcome);

// The indexes of the finite values in rising order, in up to `most` groups that keep equal values together.
std::vector<std::vector<std::size_t>> groups_along(const std::vector<double>& values, std::size_t most);

}  // namespace warpfrog::report
