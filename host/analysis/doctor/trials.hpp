// Runs every regime and every sampler of a device against known answers.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warpfrog {

struct Trial {
  enum class Result { passed, failed, skipped };

  std::string device;
  std::string regime;   // "lanes" on a CPU. On a GPU "batched", or the team size, as in "team:32"
  std::string subject;  // a sampler, perhaps with its precision, or "summaries"
  Result result = Result::passed;
  std::string detail;
  double seconds = 0;  // with compilation
};

// `device` is as `sample` takes it, but `auto` is the CPU and the first GPU, as far as they can be used. A
// fault of the machine fails a trial, and the others still run. `on_device` hears the name of each before its
// trials.
std::vector<Trial> run_trials(const std::string& device,
                              const std::function<void(const std::string&)>& on_device);

}  // namespace warpfrog
