// What this machine has that warpfrog uses, and what it lacks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/backends/cuda/driver.hpp"

namespace warpfrog {

struct InventoryCard {
  ListedCard listed;
  std::string compiler;  // empty if no NVRTC suits it
  std::string cublas;    // the library's folder, or empty
};

struct Inventory {
  std::string system;
  std::string processor;
  int cores = 0;
  int lanes = 0;
  std::string cache;

  // The next four members are empty if the machine lacks them.
  std::string host_compiler;
  std::string driver;
  std::vector<InventoryCard> cards;
  std::vector<std::string> nvrtcs;
  bool summarizes_on_device = false;

  std::map<std::string, std::string> variables;  // the environment variables that affect warpfrog
  std::vector<std::string> advice;               // what is missing, and how to get it
};

Inventory take_inventory();

}  // namespace warpfrog
