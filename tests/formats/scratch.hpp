#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {

// A test with a folder of its own.
class WithFiles : public testing::Test {
 protected:
  std::filesystem::path file(const std::string& name, std::string_view text) const {
    write_bytes(folder_.path() / name, text);
    return folder_.path() / name;
  }

 private:
  ScratchFolder folder_{std::filesystem::temp_directory_path()};
};

inline testing::AssertionResult mentions(const std::string& text,
                                         std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no '" << part << "' in: " << text;
  }
  return testing::AssertionSuccess();
}

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const UserError& error) {
    return spelt(error.what());
  }
  return "(accepted)";
}

using Numbers = std::vector<double>;
using Sizes = std::vector<int>;

}  // namespace warpfrog
