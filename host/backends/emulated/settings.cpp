#include "host/backends/emulated/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

#include "host/support/error.hpp"

namespace warpfrog::emulated {

void Fault::before(Call call) {
  const bool is_due = launches_ <= 0;
  if (is_due && kind_ == Kind::lost) throw std::runtime_error("the emulated device was lost");
  if (is_due && kind_ == Kind::memory && call == Call::allocate)
    throw std::runtime_error("the emulated device is out of memory");
  if (call == Call::launch && launches_-- == 0 && kind_ == Kind::launch)
    throw std::runtime_error("a launch failed on the emulated device");
}

int count_devices() {
  const char* text = std::getenv("WARPFROG_EMULATED_DEVICES");
  if (!text || !*text) return 1;
  std::istringstream words(text);
  int count = 0;
  if (words >> count && words.eof() && count >= 0 && count <= 64) return count;
  throw UserError(fmt::format("WARPFROG_EMULATED_DEVICES is '{}', but must be from 0 to 64", text));
}

Fault fault_of(int ordinal) {
  // The names are in the order of Fault::Kind.
  constexpr std::array names = {"none", "lost", "launch", "memory"};
  const char* text = std::getenv("WARPFROG_EMULATED_FAULT");
  if (!text || !*text) return {};
  std::istringstream words(text);
  std::string name;
  int launches = 0, device = ordinal;
  std::getline(words, name, ':') >> launches;
  if (!words.eof() && words.get() == ':') words >> device;
  const auto* found = std::find(names.begin(), names.end(), name);
  if (!words || !words.eof() || found == names.end() || launches < 0) {
    throw UserError(fmt::format(
        "WARPFROG_EMULATED_FAULT is '{}', but must be lost, launch or memory, then :LAUNCHES, and may end in "
        ":DEVICE",
        text));
  }
  return device == ordinal ? Fault(static_cast<Fault::Kind>(found - names.begin()), launches) : Fault();
}

}  // namespace warpfrog::emulated
