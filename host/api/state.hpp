#pragma once

#include "host/analysis/loo.hpp"
#include "host/api/function_model.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/services/request.hpp"

namespace warpfrog::api {

struct Model::Source {
  engine::Model model;  // bound with seed 0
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
  std::vector<std::string> warnings = {};  // those of `fit`, with options spelt as fields
  std::vector<std::string> notes = {};

  // The next three are set only for a fit that was loaded.
  std::filesystem::path file = {};
  std::filesystem::file_time_type file_time = {};
  std::shared_ptr<MemoryFit> memory = {};  // holds `file` if it is in memory, not on disk

  // The members from here on are set only for a fit that was sampled.
  std::shared_ptr<const Bridge::Source> source = {};
  std::optional<engine::Model> model = {};
  SampleOptions options = {};
  // A C++ model's log density at the first draw, kept to detect that the function has changed since the run.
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
