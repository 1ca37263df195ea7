#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/support/files.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

inline testing::AssertionResult says(const std::string& text, const std::string& words) {
  return testing::AssertionResult(text.find(words) != std::string::npos)
         << "no '" << words << "' in: " << text;
}

// An empty cache and an empty TMPDIR, with names that a shell or a linker option would misread.
class Sandbox : public NeedsHostCompiler {
 protected:
  using Path = std::filesystem::path;

  Sandbox() {
    std::filesystem::create_directory(temporary_);
    set("XDG_CACHE_HOME", home_);
    set("TMPDIR", temporary_);
    set("WARPFROG_CACHE_MB", "");
  }

  ~Sandbox() override {
    for (const auto& [name, value] : saved_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void set(const char* name, const std::string& value) {
    const char* old = std::getenv(name);
    saved_.emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  static std::vector<Path> files_in(const Path& folder) {
    std::error_code missing;
    return {std::filesystem::directory_iterator(folder, missing), {}};
  }

  std::vector<Path> entries() const { return files_in(cache_); }

  ScratchFolder scratch_{std::filesystem::temp_directory_path()};
  Path home_ = scratch_.path() / "it's a \"cache\", $HOME";
  Path cache_ = home_ / "warpfrog";
  Path temporary_ = scratch_.path() / "it's \"brief\", `really`; $PWD";

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};

}  // namespace warpfrog
