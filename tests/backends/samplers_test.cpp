// The samplers other than NUTS in both regimes of a GPU, with the kernels that the emitter gives them.
#include <cmath>
#include <utility>

#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "kernels/random/philox.hpp"
#include "models/stan/model.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

// More than one warp, and not a whole number of them.
constexpr int dimension = 37;
constexpr int chains = 34;
constexpr int transitions = 40;

Kernel standard_normal(const SamplerKind& sampler, int team_size) {
  const Model model(Program::from_text("parameters { vector[37] x; } model { x ~ std_normal(); }"), {}, 1);
  const Sharing sharing = team_size == 1 ? Sharing::solo : Sharing::team;
  return emit_log_density(model.trace_log_density(), sharing, sampler.uses_gradient);
}

std::vector<double> exact_draws(u32 seed) {
  RandomStream random(seed, 0, 0);
  std::vector<double> draws(std::size_t{chains} * dimension);
  for (double& x : draws) x = random.normal();
  return draws;
}

// Launches are short, so that chains are parked in the middle of transitions.
ChainRun run_from_exact_draws(std::shared_ptr<Gpu> device, const SamplerKind& sampler, int team_size) {
  const std::vector<double> partners = exact_draws(1);
  ChainRun run(dimension, chains, 1, 0.4, 6);
  run.starts = exact_draws(2);
  run.gradients.clear();
  run.gradients.shrink_to_fit();
  run.settings.thin = transitions;
  run.settings.tuning.trajectory = 2;
  run.settings.tuning.measures_chees = true;
  run.settings.tuning.is_scale_tuned = true;
  run.settings.partners = {partners.data(), chains / 2};
  const GpuPlan plan{.team_size = team_size, .steps_per_launch = 23, .workspace_bytes = std::size_t{1} << 30};
  run.advance(*make_device_backend(std::move(device), standard_normal(sampler, team_size), sampler, plan));
  return run;
}

using OtherSamplers = OnDevice;
RUN_ON_EACH_DEVICE(OtherSamplers);

TEST_P(OtherSamplers, MoveAndKeepTheTargetAlikeAsThreadsAndAsTeams) {
  for (const SamplerKind& sampler :
       {find_sampler("hmc"), find_sampler("metropolis"), find_sampler("slice")}) {
    SCOPED_TRACE(sampler.type);
    const ChainRun threads = run_from_exact_draws(device_, sampler, 1);
    const ChainRun teams = run_from_exact_draws(device_, sampler, 32);
    constexpr double count = chains * dimension;
    double squares = 0, jumps = 0;
    for (std::size_t i = 0; i < threads.positions.size(); ++i) {
      ASSERT_NEAR(teams.positions[i], threads.positions[i], 1e-9);
      squares += std::pow(threads.positions[i], 2) / count;
      jumps += std::pow(threads.positions[i] - threads.starts[i], 2) / count;
    }
    EXPECT_NEAR(squares, 1, 4 * std::sqrt(2 / count));
    EXPECT_GT(jumps, 0.5);
    EXPECT_NEAR(teams.totals[0].chees.slope, threads.totals[0].chees.slope, 1e-6);
  }
}

TEST(Nvrtc, CompilesEverySampler) {
  SKIP_FOR(why_no_nvrtc(90));
  for (const auto& [name, team_size] : {std::pair("hmc", 64), {"metropolis", 1}, {"slice", 64}}) {
    const SamplerKind& sampler = find_sampler(name);
    const std::string source = chains_source(standard_normal(sampler, team_size), sampler, team_size, true);
    EXPECT_NE(compile_to_cubin(source, 90).find(kernel_name), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace warpfrog
