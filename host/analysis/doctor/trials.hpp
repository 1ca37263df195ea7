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
  double seconds = 0;  // includes compilation
};

// `device` is as for `sample`, except that `auto` means the CPU and the first GPU, where they are usable. A
// fault of the machine fails one trial, and the others still run. `on_device` is called with each device's
// name before its trials.
std::vector<Trial> run_trials(const std::string& device,
                              const std::function<void(const std::string&)>& on_device);

}  // namespace warpfrog
