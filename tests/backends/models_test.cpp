// Stan programs through the emitter and the CUDA path, against the interpreter and the CPU back end.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/formats/data/data_sources.hpp"
#include "kernels/cuda/arguments.hpp"
#include "kernels/tasks/all.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"
#include "tests/backends/test_models.hpp"

namespace warpfrog {
namespace {

constexpr std::array awkward_counts = {1, 7, 65};

Kernel emit_for(const Model& model, int team_size) {
  return emit_log_density(model.trace_log_density(), sharing_for(team_size));
}

std::unique_ptr<Backend> on_device(std::shared_ptr<Gpu> device, const Model& model, int team_size) {
  const Kernel kernel = emit_for(model, team_size);
  const GpuPlan plan = plan_for(ModelCost::of(kernel), device->card(), {}, 7, team_size);
  return make_device_backend(std::move(device), kernel, nuts_sampler(), plan);
}

std::unique_ptr<Backend> on_cpu(const Model& model) {
  return make_cpu_backend(emit_for(model, 1), nuts_sampler());
}

std::vector<double> random_points(int count, int dimension) {
  std::mt19937 random(count);
  std::vector<double> points(size_t{1} * count * dimension);
  for (double& x : points) x = std::uniform_real_distribution(-1.0, 1.0)(random);
  return points;
}

double interpreted_log_density(const Model& model, std::span<const double> point) {
  try {
    return model.interpret_log_density(point);
  } catch (const DomainError&) {
    return -HUGE_VAL;
  }
}

// A rejected point may be any number that is not finite.
bool agree(double a, double b) {
  return std::isfinite(b) ? std::abs(a - b) <= 1e-10 * (1 + std::abs(b)) : !std::isfinite(a);
}

std::vector<Model> simulated_models() {
  std::vector<Model> models;
  for (const char* name : test_models) models.push_back(load_test_model(name));
  return models;
}

std::vector<Model> all_models() {
  std::vector<Model> models = simulated_models();
  for (const std::string name : {"coin", "hierarchical", "mixture", "regression"}) {
    const Program program = Program::from_file(beside_executable("examples/" + name + ".stan"));
    models.emplace_back(program, read_values(beside_executable("examples/" + name + ".json"), program), 1);
  }
  return models;
}

bool compiles(const std::string& source) {
  return compile_to_cubin(source, 90).find(kernel_name) != std::string::npos;
}

// The regimes take turns, since the emulated device compiles the simulated models in both.
TEST(Nvrtc, CompilesEveryModel) {
  SKIP_FOR(why_no_nvrtc(90));
  bool is_team = false;
  for (const Model& model : all_models()) {
    SCOPED_TRACE(model.program().text());
    const int team_size = is_team ? 64 : 1;
    EXPECT_TRUE(compiles(chains_source(emit_for(model, team_size), nuts_sampler(), team_size, is_team)));
    EXPECT_TRUE(compiles(outputs_source(emit_outputs(model.trace_outputs().value()))));
    is_team = !is_team;
  }
}

// The host passes arguments and lays out shared memory by its own sizes.
TEST(Nvrtc, CompilesTheTasksAndAgreesOnSizes) {
  SKIP_FOR(why_no_nvrtc(90));
  std::string source = tasks_source() + "#include \"kernels/cuda/chains.hpp\"\n";
  const auto expect_size = [&](std::string_view type, size_t bytes) {
    source += fmt::format("namespace warpfrog::gpu {{ static_assert(sizeof({}) == {}); }}\n", type, bytes);
  };
  expect_size("ChainArguments", sizeof(gpu::ChainArguments));
  expect_size("OutputArguments", sizeof(gpu::OutputArguments));
  for (const char* name : {"nuts", "hmc", "metropolis", "slice"}) {
    const SamplerKind& sampler = find_sampler(name);
    source += fmt::format("#include \"{}\"\n", sampler.header);
    expect_size(fmt::format("Chain<{}>", sampler.type), sampler.chain_bytes);
  }
#define WF_EXPECT_SIZE(name, Task) expect_size("TaskArguments<" #Task ">", sizeof(TaskArguments<Task>));
  WF_FOR_EACH_TASK(WF_EXPECT_SIZE)
  const std::string cubin = compile_to_cubin(source, 90);
#define WF_EXPECT_KERNEL(name, Task) EXPECT_NE(cubin.find(#name), std::string::npos);
  WF_FOR_EACH_TASK(WF_EXPECT_KERNEL)
}

// Runs `check(model, backend)` for the simulated models in both regimes, and for the others in one. Teams are
// warps and blocks in turn.
class Models : public OnDevice {
 protected:
  template <class Check>
  void for_each_regime(const std::vector<Model>& models, Check check) {
    for (size_t i = 0; i < models.size(); ++i) {
      const Model& model = models[i];
      for (const int team_size : {1, i % 2 == 0 ? 64 : 32}) {
        if (i >= test_models.size() && (team_size == 1) != (i % 2 == 0)) continue;
        SCOPED_TRACE(model.program().text() + "in teams of " + std::to_string(team_size));
        check(model, *on_device(device_, model, team_size));
      }
    }
  }
};
RUN_ON_EACH_DEVICE(Models);

TEST_P(Models, DensitiesAgreeWithTheInterpreter) {
  for_each_regime(all_models(), [](const Model& model, Backend& backend) {
    constexpr int count = 7;
    constexpr double step = 1e-6;
    const size_t dimension = model.dimension();
    std::vector<double> points = random_points(count, model.dimension());
    const Densities densities = backend.evaluate(points.data(), count);
    for (int i = 0; i < count; ++i) {
      const std::span point(&points[i * dimension], dimension);
      const double expected = interpreted_log_density(model, point);
      ASSERT_PRED2(agree, densities.log_densities[i], expected);
      for (size_t k = 0; k < dimension && std::isfinite(expected); ++k) {
        const double centre = std::exchange(point[k], point[k] + step);
        const double above = interpreted_log_density(model, point);
        point[k] = centre - step;
        const double slope = (above - interpreted_log_density(model, point)) / (2 * step);
        point[k] = centre;
        ASSERT_NEAR(densities.gradients[i * dimension + k], slope, 1e-6 * (1 + std::abs(slope)));
      }
    }
  });
}

TEST_P(Models, GradientsAgreeWithTheCpu) {
  SKIP_FOR(why_no_host_compiler());
  for_each_regime(all_models(), [](const Model& model, Backend& backend) {
    const auto cpu = on_cpu(model);
    for (const int count : awkward_counts) {
      const std::vector<double> points = random_points(count, model.dimension());
      const Densities actual = backend.evaluate(points.data(), count);
      const Densities expected = cpu->evaluate(points.data(), count);
      for (size_t i = 0; i < points.size(); ++i) {
        const size_t point = i / model.dimension();
        ASSERT_PRED2(agree, actual.log_densities[point], expected.log_densities[point]);
        if (!std::isfinite(expected.log_densities[point])) continue;
        ASSERT_PRED2(agree, actual.gradients[i], expected.gradients[i]);
      }
    }
  });
}

// Summaries of each coordinate and then of the log density, which stands for the spread of them all.
std::vector<Summary> posterior(Backend& backend, int dimension, int chains, int draws) {
  const double step_size = dimension > 10 ? 0.4 : 0.1;
  ChainRun burn_in(dimension, chains, 10, step_size, 5);
  burn_in.advance(backend);
  ChainRun run(dimension, chains, draws, step_size, 5);
  run.starts = burn_in.last_draws();
  run.settings.first_transition = burn_in.settings.draws;
  run.advance(backend);

  std::vector<double> values;
  for (size_t draw = 0; draw < run.stats.size(); ++draw) {
    std::copy_n(&run.positions[draw * dimension], dimension, std::back_inserter(values));
    values.push_back(run.stats[draw].log_density);
  }
  const size_t variables = dimension + 1;
  DrawsView view = DrawsView::dense(values.data(), variables, chains, draws);
  view.variable_stride = 1;
  view.chain_stride = variables;
  view.draw_stride = chains * variables;
  return summarize(view);
}

TEST_P(Models, PosteriorsAgreeWithTheCpu) {
  SKIP_FOR(why_no_host_compiler());
  for_each_regime(simulated_models(), [](const Model& model, Backend& backend) {
    const std::vector<Summary> expected = posterior(*on_cpu(model), model.dimension(), 16, 500);
    for (const int chains : awkward_counts) {
      const std::vector<Summary> actual = posterior(backend, model.dimension(), chains, 16 + 600 / chains);
      for (size_t i = 0; i < actual.size(); ++i) {
        const double error = std::hypot(actual[i].mcse_mean, expected[i].mcse_mean);
        ASSERT_LT(error, 0.2 * expected[i].sd) << "too few draws to tell";
        ASSERT_NEAR(actual[i].mean, expected[i].mean, 5 * error) << chains << " chains, coordinate " << i;
      }
    }
  });
}

using Outputs = OnDevice;
RUN_ON_EACH_DEVICE(Outputs);

TEST_P(Outputs, AgreeWithTheInterpreterAcrossChunks) {
  constexpr int rows = 150;
  constexpr size_t stride = rows + 3;
  constexpr std::uint32_t seed = 5;
  const Model model = load_test_model("predictive");
  const size_t dimension = model.dimension();
  std::vector<double> inputs = random_points(rows, model.dimension() + 2);
  for (int row = 0; row < rows; ++row) {
    inputs[row * (dimension + 2) + dimension] = seed;
    inputs[row * (dimension + 2) + dimension + 1] = row + 1;
  }
  const std::vector<int> wanted = {8, 2, 3, 5, 6, 7};
  std::vector<double> outputs(wanted.size() * stride);
  std::vector<std::uint8_t> failed(rows);
  // This device has room for only one block of rows at a time.
  if (!device_->is_cuda()) device_ = open_emulated_device(1, {}, 200'000);
  const auto kernel = device_->compile_outputs(model.trace_outputs().value());
  kernel->run(inputs.data(), wanted, outputs.data(), stride, failed);

  const DeviceArray<double> card_inputs(*device_, inputs), card_outputs(*device_, outputs.size());
  const DeviceArray<std::uint8_t> card_failed(*device_, rows);
  kernel->run_on_device(card_inputs.data(), wanted, card_outputs.data(), stride, {card_failed.data(), rows});
  ASSERT_EQ(card_failed.to_host(), failed);
  const std::vector<double> from_card = card_outputs.to_host();

  for (int row = 0; row < rows; ++row) {
    const std::span point(&inputs[row * (dimension + 2)], dimension);
    ASSERT_EQ(failed[row] != 0, point[0] < -0.5);
    if (failed[row]) continue;
    std::vector<double> expected(9);
    model.interpret_outputs(point, seed, row + 1, expected);
    for (size_t k = 0; k < wanted.size(); ++k) {
      ASSERT_PRED2(agree, outputs[k * stride + row], expected[wanted[k]]);
      ASSERT_PRED2(agree, from_card[k * stride + row], expected[wanted[k]]);
    }
  }
}

}  // namespace
}  // namespace warpfrog
