#include "host/services/compiled_model.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>

#include "host/analysis/evaluator.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/services/commands/commands.hpp"
#include "models/stan/observed/attribution.hpp"

namespace warpfrog {
namespace {

std::size_t count_elements(const std::vector<Variable>& variables) {
  std::size_t count = 0;
  for (const Variable& variable : variables) count += element_count(variable.dims);
  return count;
}

void run_first_outputs(OutputKernel& kernel, std::size_t outputs, const double* inputs, std::size_t count,
                       double* results, std::size_t stride) {
  std::vector<int> wanted(outputs);
  std::iota(wanted.begin(), wanted.end(), 0);
  std::vector<std::uint8_t> failed(count);
  kernel.run(inputs, wanted, results, stride, failed);
}

}  // namespace

CompiledModel::CompiledModel() {
  request.add(model_options(files_));
  request.add({observed_option(observed_), {"seed", &seed_}, device_option(device_name_)});
}

void CompiledModel::prepare(const std::string& step, const Notify& notify) {
  const std::lock_guard lock(preparing_);
  if (step == "density" && !density_) {
    bind(notify);
  } else if (step == "parts" && !parts_) {
    const stan::TaggedModel tagged(model_->program(), data_, seed_);
    parts_ = compile(stan::Attribution(tagged, observed_).density_parts());
  } else if (step == "outputs" && !outputs_) {
    if (const std::optional<Graph> graph = model_->trace_outputs()) outputs_ = compile(*graph);
  }
}

void CompiledModel::bind(const Notify& notify) {
  const Program program = files_.load_program();
  data_ = load_data(files_.data, program, notify).values;
  files_.data = {};
  model_.emplace(program, data_, seed_);
  variables_ = model_->output_variables();
  std::erase_if(variables_, [](const Variable& v) { return v.role == Variable::Role::generated_quantity; });
  density_.emplace(*model_, device_name_);
}

std::size_t CompiledModel::fingerprint() const {
  const std::hash<std::string_view> hash;
  std::size_t result = hash(model_->program().text());
  for (const Variable& variable : model_->data_variables()) {
    const auto found = data_.find(variable.name);
    if (found == data_.end()) continue;
    const std::vector<double>& values = found->second.values;
    result =
        31 * result + hash({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
  }
  return result;
}

std::unique_ptr<OutputKernel> CompiledModel::compile(const Graph& outputs) {
  const auto turn = turn_at_device();
  if (!output_device_) output_device_ = output_device(density_->device());
  return output_device_->compile_outputs(outputs);
}

std::unique_lock<std::mutex> CompiledModel::turn_at_device() const {
  return density_->device() == "cpu" ? std::unique_lock<std::mutex>() : std::unique_lock(device_);
}

void CompiledModel::density(const double* points, std::size_t count, double* log_densities,
                            double* gradients) const {
  const auto turn = turn_at_device();
  const Densities densities = density_->evaluate(points, count);
  std::ranges::copy(densities.log_densities, log_densities);
  if (gradients != nullptr) std::ranges::copy(densities.gradients, gradients);
}

void CompiledModel::parts(const double* points, std::size_t count, double* results,
                          std::size_t stride) const {
  const auto turn = turn_at_device();
  run_first_outputs(*parts_, 3, points, count, results, stride);
}

void CompiledModel::constrain(const double* points, std::size_t count, double* results,
                              std::size_t stride) const {
  const std::size_t dimension = model_->dimension(), wanted = count_elements(variables_);
  if (outputs_) {
    // Generated quantities are not returned, so any seed and stream will do.
    const std::uint64_t stream = stream_of(0, 0);
    std::vector<double> inputs(count * (dimension + 2), static_cast<double>(stream));
    for (std::size_t row = 0; row < count; ++row)
      std::copy_n(points + row * dimension, dimension, &inputs[row * (dimension + 2)]);
    const auto turn = turn_at_device();
    return run_first_outputs(*outputs_, wanted, inputs.data(), count, results, stride);
  }
  std::vector<double> outputs(count_elements(model_->output_variables()));
  for (std::size_t row = 0; row < count; ++row) {
    model_->interpret_parameters({points + row * dimension, dimension}, outputs);
    for (std::size_t k = 0; k < wanted; ++k) results[k * stride + row] = outputs[k];
  }
}

void CompiledModel::unconstrain(const double* values, std::size_t count, double* points) const {
  const std::size_t dimension = model_->dimension();
  Data named;
  for (std::size_t row = 0; row < count; ++row) {
    for (const Variable& variable : variables_) {
      if (variable.role != Variable::Role::parameter) continue;
      const double* const end = values + element_count(variable.dims);
      named[variable.name] = {variable.dims, {values, end}, "values"};
      values = end;
    }
    model_->unconstrain(named, {points + row * dimension, dimension});
  }
}

}  // namespace warpfrog
