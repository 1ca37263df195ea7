// Many groups of chains at once. A group is ordinary code, such as a call of `sample`, so it has its own
// tables, metric, tuning and verdict. On a GPU, groups whose kernels are equal share their launches.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/backends/gpus.hpp"

namespace warpfrog {

// Calls `work(group)` for each of `count` groups, on threads that take them from a queue. Within `work`,
// `choose_backend` gives a part of `device`, whatever device it is asked for. `auto` stands for the CPU.
// Groups must not wait for each other.
//
// A UserError ends only its own group, and the result has each group's message, if any. Any other exception
// stops all groups, and is thrown again. Throws UserError under MPI.
std::vector<std::optional<std::string>> run_groups(std::size_t count, std::string_view device,
                                                   const std::function<void(std::size_t)>& work);

// Where a group runs.
struct GroupDevice {
  DeviceChoice choice;       // the CPU, or one GPU
  std::shared_ptr<Gpu> gpu;  // null for the CPU

  // Null unless this thread is running a group.
  static const GroupDevice* current();
};

}  // namespace warpfrog
