#pragma once

#include <chrono>
#include <optional>

#include "host/inference/sample.hpp"

namespace warpfrog::cli {

// One line on standard error, if that is a terminal. It is gone when the bar is.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  std::optional<Progress::Phase> phase_;
  std::chrono::steady_clock::time_point last_shown_;
};

// Wipes the terminal's present line.
void clear_progress();

}  // namespace warpfrog::cli
