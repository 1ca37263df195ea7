// Answers each task's kernel with the task itself, as the CPU runs it. That is much quicker than emulating
// it.
#include "bench/stand_in/stand_in.hpp"
#include "kernels/tasks/all.hpp"

namespace warpfrog::stand_in {
namespace {

template <class Task>
void run_task(const Grid&, const TaskArguments<Task>& arguments) {
  for (i64 item = 0; item < arguments.items; ++item) arguments.task(Solo{}, item);
}

#define WF_ANSWER_TASK(name, Task) const Answer name(#name, "", run_task<Task>);
WF_FOR_EACH_TASK(WF_ANSWER_TASK)

}  // namespace
}  // namespace warpfrog::stand_in
