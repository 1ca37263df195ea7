#pragma once

#include <chrono>

namespace warpfrog {

class Stopwatch {
 public:
  // Returns the seconds since the last lap, or else since construction.
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  double lap() {
    const double past = seconds();
    start_ = std::chrono::steady_clock::now();
    return past;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace warpfrog
