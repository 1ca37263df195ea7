// A checkpoint, with all its draws. Its checksums are ignored, or no change would get past them.
#include <memory>
#include <sstream>

#include "host/formats/checkpoint/checkpoint_format.hpp"
#include "tests/fuzz/targets.hpp"

namespace warpfrog::fuzz {

void run_checkpoint(std::string_view input) {
  const auto file = std::make_shared<std::istringstream>(std::string(input));
  seconds_of_work(*file);
  const CheckpointContents contents = read_checkpoint(*file, Checksums::ignore);
  require(contents.size <= input.size(), "a checkpoint ends within its file");
  if (!contents.state) return;
  const SavedRun run = saved_run(contents, file);
  for (std::size_t draws = 0; draws < run.state.draws;) draws += run.next_draws().draws();
}

}  // namespace warpfrog::fuzz
