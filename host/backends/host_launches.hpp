// Launches whose arrays are in host memory, on a back end whose memory may be a card's. They serve where the
// chains do not fit on the card, and where several cards share them.
#pragma once

#include <memory>

#include "host/backends/backend.hpp"

namespace warpfrog {

// Copies the arrays to `block`, which is in the back end's memory, and the results back. It takes as many
// chains at a time as the back end has room for.
void advance_from_host(Backend& backend, const Launch& launch, DeviceArray<std::byte>& block);

// Wraps a back end so that its `memory` is the host's.
std::unique_ptr<Backend> with_host_launches(std::unique_ptr<Backend> backend);

}  // namespace warpfrog
