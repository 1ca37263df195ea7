// Scoped state for the interpreter, which must survive the exceptions that end one path of a trace.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace warpfrog::stan {

// Gives a variable a new value until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  ~Override() { variable_ = std::move(saved_); }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  T& variable_;
  T saved_;
};

// An empty vector whose memory goes back to a pool, so that calls and indexes do not allocate.
template <class T>
class Scratch : public std::vector<T> {
 public:
  using Pool = std::vector<std::vector<T>>;

  explicit Scratch(Pool& pool) : pool_(pool) {
    if (pool.empty()) return;
    this->swap(pool.back());
    pool.pop_back();
  }
  ~Scratch() {
    this->clear();
    pool_.emplace_back().swap(*this);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

 private:
  Pool& pool_;
};

}  // namespace warpfrog::stan
