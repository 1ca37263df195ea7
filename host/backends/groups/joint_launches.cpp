#include "host/backends/groups/joint_launches.hpp"

#include <algorithm>
#include <string_view>

#include "host/backends/cuda/source.hpp"
#include "kernels/cuda/joint.hpp"

namespace warpfrog {

JointLaunches::Member::Member(JointLaunches& launches) : launches_(launches) {
  const std::scoped_lock lock(launches_.mutex_);
  ++launches_.members_;
}

JointLaunches::Member::~Member() {
  const std::scoped_lock lock(launches_.mutex_);
  --launches_.members_;
  launches_.run_while_all_wait();
}

void JointLaunches::launch(DeviceModule& module, const KernelCall& call) {
  Request request{module, call};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&request);
  run_while_all_wait();
  request.done.wait(lock, [&] { return request.is_done; });
  if (request.failure) std::rethrow_exception(request.failure);
}

// Tasks are short, so they go first. Their threads then catch up, and meet the others at a model's kernel.
void JointLaunches::run_while_all_wait() {
  const auto name = [](const Request* request) { return std::string_view(request->call.kernel); };
  while (!waiting_.empty() && waiting_.size() >= members_) {
    const auto task =
        std::ranges::find_if(waiting_, [&](const Request* x) { return name(x) != kernel_name; });
    const Request* const next = task != waiting_.end() ? *task : waiting_.front();
    const auto first = std::stable_partition(waiting_.begin(), waiting_.end(), [&](const Request* x) {
      return &x->module != &next->module || name(x) != name(next);
    });
    const std::span alike(first, waiting_.end());
    std::exception_ptr failure;
    try {
      run(alike);
    } catch (...) {
      failure = std::current_exception();
    }
    for (Request* const request : alike) {
      request->failure = failure;
      request->is_done = true;
      request->done.notify_one();
    }
    waiting_.erase(first, waiting_.end());
  }
}

// The source fixes a kernel's number of threads, so launches differ only in their blocks and shared memory.
void JointLaunches::run(std::span<Request* const> requests) {
  const KernelCall& first = requests.front()->call;
  Grid grid{.blocks = 0, .threads = first.grid.threads};
  std::vector<std::byte> bytes;
  std::vector<int> first_blocks;
  for (const Request* const request : requests) {
    const KernelCall& call = request->call;
    bytes.insert(bytes.end(), call.arguments.begin(), call.arguments.end());
    first_blocks.push_back(grid.blocks);
    grid.blocks += call.grid.blocks;
    grid.shared_bytes = std::max(grid.shared_bytes, call.grid.shared_bytes);
  }
  const std::size_t argument_bytes = bytes.size();
  std::ranges::copy(std::as_bytes(std::span(first_blocks)), std::back_inserter(bytes));
  const std::byte* const table = table_.assign(bytes);
  const gpu::JointLaunch joint{table, reinterpret_cast<const int*>(table + argument_bytes),
                               static_cast<int>(requests.size())};
  requests.front()->module.launch(first.kernel, grid, joint);
}

}  // namespace warpfrog
