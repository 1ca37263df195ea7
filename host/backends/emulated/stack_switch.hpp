#pragma once

#include <cstddef>

// These weak symbols are null unless AddressSanitizer is linked in.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(void**, const void*,
                                                                              std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_finish_switch_fiber(void*, const void**,
                                                                               std::size_t*);
}

namespace warpfrog::emulated {

// Tells AddressSanitizer which of two stacks is in use, so that it can clean up after an exception on either.
struct StackSwitch {
  // These two describe the stack that is not in use.
  const void* bottom = nullptr;
  std::size_t bytes = 0;

  // The sanitizer's store of returned frames is handed straight on, so all fibers of a thread share it.
  void swap() {
    if (__sanitizer_start_switch_fiber == nullptr) return;
    void* returned_frames = nullptr;
    __sanitizer_start_switch_fiber(&returned_frames, bottom, bytes);
    __sanitizer_finish_switch_fiber(returned_frames, &bottom, &bytes);
  }
};

}  // namespace warpfrog::emulated
