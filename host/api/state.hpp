// What a Model and a Fit hold.
#pragma once

#include "host/analysis/loo.hpp"
#include "host/api/function_model.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/services/request.hpp"

namespace warpfrog::api {

struct Model::Source {
  engine::Model model;  // with the seed 0
  // Null for a Stan program.
  std::shared_ptr<const FunctionModel> function = {};
  LabelledData loaded = {};
  std::vector<std::string> notes = {};
  Inputs inputs = {};
  std::filesystem::path program_file = {};

  const Data& data() const { return function ? function->data() : loaded.values; }
  engine::Model with_seed(std::uint32_t seed) const;
};

struct Fit::Run {
  engine::Fit fit;
  std::vector<std::string> warnings = {};  // those of `fit`, spelt
  std::vector<std::string> notes = {};

  // Only a fit that was loaded has these.
  std::filesystem::path file = {};
  std::filesystem::file_time_type file_time = {};
  std::shared_ptr<MemoryFit> memory = {};  // holds `file` if that is on no disk

  // Only a fit that was sampled has these.
  std::shared_ptr<const Bridge::Source> source = {};
  std::optional<engine::Model> model = {};
  SampleOptions options = {};
  // What a function gave just after the run, to tell whether it has changed since.
  std::optional<double> first_density = {};

  static Fit load(const std::filesystem::path& path, std::shared_ptr<MemoryFit> memory);
  // Throws UserError if `file` has changed since it was loaded.
  const std::filesystem::path& unchanged_file() const;
  std::optional<double> density_of_first_draw() const;
  std::unique_ptr<Pointwise> log_likelihood(const std::string& device) const;
  LooResult cross_validate(const std::string& device) const;
};

void set_arguments(Request& request, const Arguments& arguments);

std::vector<Variable> public_variables(const std::vector<engine::Variable>& variables);

}  // namespace warpfrog::api
