// What a Model and a Fit hold.
#pragma once

#include "host/analysis/loo.hpp"
#include "host/api/function_model.hpp"
#include "host/formats/data/data_sources.hpp"
#include "host/formats/fit/fit.hpp"

namespace warpfrog::api {

struct Model::Source {
  engine::Model model;  // with the seed 0
  // Null for a Stan program.
  std::shared_ptr<const FunctionModel> function = {};
  LabelledData loaded = {};
  std::vector<std::string> notes = {};
  // What a fit must not be saved over.
  std::vector<std::filesystem::path> files = {};

  const Data& data() const { return function ? function->data() : loaded.values; }
  engine::Model with_seed(std::uint32_t seed) const;
};

struct Fit::Run {
  engine::Fit fit;
  // Of one that was loaded, or else all that follows these two.
  std::filesystem::path file = {};
  std::filesystem::file_time_type file_time = {};
  std::shared_ptr<const Bridge::Source> source = {};
  std::optional<engine::Model> model = {};
  SampleOptions options = {};
  // Of a function, as it was just after the run.
  std::optional<double> first_density = {};

  std::optional<double> density_of_first_draw() const;
  std::unique_ptr<Pointwise> log_likelihood(const std::string& device) const;
  LooResult cross_validate(const std::string& device) const;
};

std::vector<Variable> public_variables(const std::vector<engine::Variable>& variables);

}  // namespace warpfrog::api
