#pragma once

#include <stdexcept>

namespace warpfrog {

// A fault in the user's program, data or options. Any other exception is a fault of the machine.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A value that a function does not accept, or a `reject`. It rejects one point or one draw, where a
// plain UserError, such as a size mismatch, condemns the program.
class DomainError : public UserError {
 public:
  using UserError::UserError;
};

// The shape of the computation depends on a number that is not known while tracing.
class Untraceable : public UserError {
 public:
  using UserError::UserError;
};

}  // namespace warpfrog
