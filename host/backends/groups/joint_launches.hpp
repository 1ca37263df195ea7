// Gathers the launches of several threads on one GPU, and runs those of one kernel as one grid.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

class JointLaunches {
 public:
  // While a member lasts, launches wait for one more to join them. So a member's thread must never wait for
  // another member, except by launching.
  class Member {
   public:
    explicit Member(JointLaunches& launches);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

   private:
    JointLaunches& launches_;
  };

  explicit JointLaunches(Gpu& gpu) : table_(gpu) {}

  // `module` was compiled from `joint_source`. Returns when the kernel has finished, or throws its failure.
  void launch(DeviceModule& module, const KernelCall& call);

 private:
  struct Request {
    DeviceModule& module;
    const KernelCall& call;
    bool is_done = false;
    std::exception_ptr failure = nullptr;
    std::condition_variable done = {};
  };

  void run_while_all_wait();
  void run(std::span<Request* const> requests);

  std::mutex mutex_;
  std::size_t members_ = 0;
  std::vector<Request*> waiting_;
  DeviceArray<std::byte> table_;
};

}  // namespace warpfrog
