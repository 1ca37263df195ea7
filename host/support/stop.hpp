// Long work can be asked to stop, by any thread, through a std::stop_source.
#pragma once

#include <exception>
#include <stop_token>
#include <utility>

namespace warpfrog {

// The work was given up on request.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "stopped on request"; }
};

// While it lasts, this thread's long work heeds `token`: the interpreter, the compiler and the chains. Work
// that is handed to another thread needs a scope of its own there.
class StopScope {
 public:
  explicit StopScope(std::stop_token token)
      : token_(std::move(token)), outer_(std::exchange(innermost_, this)) {}
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope() { innermost_ = outer_; }

  static std::stop_token token() { return innermost_ ? innermost_->token_ : std::stop_token(); }
  static bool is_stopped() { return innermost_ && innermost_->token_.stop_requested(); }

 private:
  static inline thread_local const StopScope* innermost_ = nullptr;

  std::stop_token token_;
  const StopScope* outer_;
};

inline void throw_if_stopped() {
  if (StopScope::is_stopped()) throw Stopped();
}

}  // namespace warpfrog
