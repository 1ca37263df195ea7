#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <stop_token>
#include <thread>

#include "host/formats/checkpoint/checkpoint.hpp"
#include "host/services/model_jobs.hpp"
#include "host/support/stop.hpp"
#include "tests/formats/scratch.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

constexpr const char* correlated =
    "parameters { vector[3] x; } model { x[1] ~ std_normal(); x[2:3] ~ normal(x[1], 0.2); }";
constexpr const char* funnel =
    "parameters { real v; vector[3] x; } model { v ~ normal(0, 1.3); x ~ normal(0, exp(v / 2)); }";
constexpr const char* counted =
    "parameters { int<lower=0, upper=5> k; real x; } model { k ~ binomial(5, 0.3); x ~ normal(k, 2); }";

class Checkpoints : public WithFiles {
 protected:
  void SetUp() override { SKIP_FOR(why_no_host_compiler()); }

  SampleJob job(const char* program, SampleOptions options) const {
    const fs::path path = file("model.stan", program);
    options.device = "cpu";
    options.chains = 8;
    options.seed = 3;
    return {.model = {.program = path}, .options = options, .output = path.parent_path() / "fit.nc"};
  }

  // Each stretch makes one or two steps, and every piece of a launch is as short as it can be.
  static Fit run_in_stretches(SampleJob job, int& stretches) {
    std::stop_source source;
    int reports = 0;
    const ProgressCallback progress = [&](const Progress& now) {
      if (now.phase != Progress::Phase::summarising && ++reports >= 4) source.request_stop();
    };
    job.options.stop = source.get_token();
    job.checkpoint_every = 0;
    Fit fit = sample_to_file(job, {}, progress);
    for (stretches = 1; !fit.run.is_complete; ++stretches) {
      EXPECT_FALSE(fit.run.verdict.converged);
      source = {};
      reports = 0;
      if (stretches % 3 == 0 && !fit.file.empty()) fs::remove(fit.checkpoint);
      fit = resume_to_file({.fit = job.output,
                            .threads = 1 + stretches % 2,
                            .checkpoint_every = 0,
                            .stop = source.get_token()},
                           {}, progress);
    }
    return fit;
  }

  // Returns the unbroken run.
  static SampleResult expect_same_in_stretches(const SampleJob& job) {
    SampleResult whole = sample_to_file(job, {}).run;
    fs::remove(job.output);
    int stretches = 0;
    const SampleResult result = run_in_stretches(job, stretches).run;
    EXPECT_GT(stretches, 5);
    EXPECT_TRUE(result.values == whole.values);
    EXPECT_TRUE(result.stats.energy == whole.stats.energy);
    EXPECT_TRUE(result.state == whole.state);
    EXPECT_EQ(result.verdict.warnings, whole.verdict.warnings);
    EXPECT_FALSE(fs::exists(checkpoint_path(job.output)));
    return whole;
  }

  // With states in warm-up and in sampling.
  std::string small_checkpoint() const {
    SampleJob small = job(counted, {.warmup = 4, .draws = 100, .thin = 32});
    std::stop_source source;
    small.options.chains = 2;
    small.options.stop = source.get_token();
    small.checkpoint_every = 0;
    const auto progress = [&](const Progress& now) {
      if (now.done >= 64) source.request_stop();
    };
    return read_bytes(sample_to_file(small, {}, progress).checkpoint);
  }
};

// The draws that it holds, or -1 if it is refused.
int draws_in(const std::string& bytes, Checksums checksums = Checksums::verify) {
  const auto file = std::make_shared<std::istringstream>(bytes);
  try {
    const CheckpointContents contents = read_checkpoint(*file, checksums);
    if (!contents.state) return 0;
    const SavedRun saved = saved_run(contents, file);
    std::size_t draws = 0;
    while (draws < saved.state.draws) draws += saved.next_draws().draws();
    return static_cast<int>(draws);
  } catch (const UserError&) {
    return -1;
  }
}

TEST_F(Checkpoints, StopsAtEveryStepChangeNothingForAnySampler) {
  for (const char* sampler : {"nuts", "chees", "hmc", "metropolis", "slice"}) {
    SCOPED_TRACE(sampler);
    expect_same_in_stretches(job(correlated, {.sampler = sampler, .ess = 200}));
  }
  expect_same_in_stretches(job(counted, {.warmup = 50, .draws = 70, .thin = 3}));
}

TEST_F(Checkpoints, PiecesOfALaunchKeepEveryDigitUnderADenseMetric) {
  const SampleJob dense = job(correlated, {.draws = 300, .metric = MetricKind::dense});
  EXPECT_GT(expect_same_in_stretches(dense).metric_rank, 0);
}

TEST_F(Checkpoints, AReparameterisedRunResumesToTheSameDraws) {
  constexpr const char* counts =
      "parameters { real v; vector[4] x; } "
      "model { v ~ normal(0, 1.3); x ~ normal(0, exp(v)); {0, 1, 3, 1} ~ poisson_log(x); }";
  EXPECT_EQ(expect_same_in_stretches(job(counts, {.draws = 100})).reparameterised,
            std::vector<std::string>{"x"});
}

// Which seeds meet divergences depends on the processor.
TEST_F(Checkpoints, DrawsThatBecomeWarmupLeaveTheCheckpoint) {
  SampleJob diverging = job(funnel, {.draws = 300});
  diverging.options.reparameterise = "off";
  while (decode_run_state(sample_to_file(diverging, {}).run.state).sampling.dropped_transitions == 0)
    ASSERT_LT(++diverging.options.seed, 100);
  expect_same_in_stretches(diverging);
}

TEST_F(Checkpoints, AnExtensionMayMakeTheStepAdaptiveButDropsNoDraw) {
  SampleJob brief = job(funnel, {.draws = 20});
  brief.options.reparameterise = "off";
  for (int changed = 0; changed < 5;) {
    ASSERT_LT(++brief.options.seed, 100);
    const SampleResult first = sample_to_file(brief, {}).run;
    const SampleResult longer = resume_to_file({.fit = brief.output, .draws = 600}, {}).run;
    changed += longer.has_adaptive_step && !first.has_adaptive_step;
    EXPECT_TRUE(longer.values.part(first.values.whole()) == first.values);
  }
}

TEST_F(Checkpoints, AWriterMayDieAtAnyByte) {
  const std::string bytes = small_checkpoint();
  std::vector<int> draws;
  for (std::size_t size = 0; size <= bytes.size(); ++size) draws.push_back(draws_in(bytes.substr(0, size)));
  EXPECT_TRUE(std::is_sorted(draws.begin(), draws.end()));
  draws.erase(std::unique(draws.begin(), draws.end()), draws.end());
  EXPECT_EQ(draws, (std::vector{-1, 0, 1, 2}));
}

TEST_F(Checkpoints, AChangedByteNeverReachesTheRun) {
  const std::string bytes = small_checkpoint();
  std::istringstream intact(bytes);
  const std::uint64_t size = read_checkpoint(intact).size;
  for (std::size_t at = 20; at < bytes.size(); at += 3) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    std::istringstream file(changed);
    if (draws_in(changed) >= 0) {
      EXPECT_LE(read_checkpoint(file).size, std::min(size, at));
    }
    // Behind a valid checksum, it must still be refused or make sense.
    EXPECT_LE(draws_in(changed, Checksums::ignore), 2);
  }
}

TEST_F(Checkpoints, AnyFailureSavesTheWork) {
  const SampleJob failing = job(correlated, {.draws = 100});
  const auto fail = [](const Progress& now) {
    if (now.phase == Progress::Phase::summarising) throw std::logic_error("no");
  };
  EXPECT_THROW(sample_to_file(failing, {}, fail), std::logic_error);
  EXPECT_EQ(draws_in(read_bytes(checkpoint_path(failing.output))), 100);
}

TEST_F(Checkpoints, AnotherThreadStopsALaunchThatWouldTakeDays) {
  for (const char* device : {"cpu", "emulated"}) {
    SampleJob endless = job(
        correlated,
        {.sampler = "hmc", .warmup = 0, .draws = 10, .steps = 1'000'000, .step_size = 0.01, .thin = 100'000});
    std::stop_source source;
    std::jthread stopper;
    endless.options.device = device;
    endless.options.stop = source.get_token();
    const Fit fit = sample_to_file(endless, {}, [&](const Progress& now) {
      if (now.phase != Progress::Phase::sampling) return;
      stopper = std::jthread([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        source.request_stop();
      });
    });
    EXPECT_FALSE(fit.run.is_complete);
    EXPECT_TRUE(mentions(stop_advice(fit), {"warpfrog resume", "fit.nc.checkpoint"}));
    fs::remove(fit.checkpoint);
  }
}

TEST_F(Checkpoints, AStopReachesTheInterpreter) {
  std::stop_source source;
  source.request_stop();
  const StopScope scope(source.get_token());
  const Program program = Program::from_text("transformed data { real x = 0; for (i in 1:10) x += i; }");
  EXPECT_THROW(Model(program, {}, 0), Stopped);
}

}  // namespace
}  // namespace warpfrog
