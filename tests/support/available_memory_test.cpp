#include "host/support/available_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace warpfrog {
namespace {

class AvailableMemoryOf : public testing::Test {
 protected:
  void SetUp() override {
    write("proc/meminfo", "MemTotal: 900 kB\nMemFree: 10 kB\nMemAvailable:   800 kB\n");
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  double bytes() const { return available_memory(root_).bytes; }

  std::filesystem::path root_ = testing::TempDir() + "warpfrog-machine-" + std::to_string(getpid());
};

TEST_F(AvailableMemoryOf, AMachineWithoutLimits) {
  write("proc/self/cgroup", "0::/user\n");
  write("sys/fs/cgroup/user/memory.max", "max\n");
  EXPECT_EQ(bytes(), 800 * 1024);
}

TEST_F(AvailableMemoryOf, ATaskOfALimitedJob) {
  write("proc/self/cgroup", "0::/slurm/job_7/step_0/task_0\n");
  write("sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job_7/memory.max", "500000\n");
  write("sys/fs/cgroup/slurm/job_7/memory.current", "450000\n");
  write("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 1\ninactive_file 300000\nactive_file 50000\n");
  EXPECT_EQ(bytes(), 400000);
}

TEST_F(AvailableMemoryOf, AContainerThatSeesItsGroupAtTheTop) {
  write("proc/self/cgroup", "5:cpu:/docker/abc\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "100000\n");
  write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 20000\n");
  EXPECT_EQ(bytes(), 220000);
}

}  // namespace
}  // namespace warpfrog
