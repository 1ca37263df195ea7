#pragma once

#include <string>
#include <vector>

namespace warpfrog {

// A vendor's library that is loaded when first needed, so that the binary starts without it. It is never
// unloaded: CUDA's libraries keep threads and exit handlers.
class SharedLibrary {
 public:
  // Loads the first candidate that works, or throws what the loader said of the first.
  explicit SharedLibrary(const std::vector<std::string>& candidates);

  // Converts to a pointer to any function.
  struct Symbol {
    void* address;

    template <class Signature>
    operator Signature*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Signature*>(address);
    }
  };

  Symbol operator[](const char* name) const;

  std::string folder() const;

 private:
  void* handle_ = nullptr;
};

}  // namespace warpfrog
