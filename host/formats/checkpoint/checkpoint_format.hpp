// The bytes of a checkpoint: a signature and then checksummed records, which are only ever appended. Whatever
// follows the last whole state is ignored, so the writer may die at any byte. See docs/checkpoints.md.
#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/data/data_sources.hpp"
#include "host/inference/resume.hpp"

namespace warpfrog {

// Goes up with any change of the records, except for the state, which has a version of its own.
inline constexpr std::uint32_t checkpoint_format_version = 1;

// All that a run needs from the user.
struct RunInputs {
  std::string run_id;  // the same for every stretch of one run
  std::string program;
  LabelledData data;
  SampleOptions options;
};

// On what the draws depend besides.
struct Platform {
  std::string version;
  std::string processor;

  static Platform present();
};

enum class RecordKind : std::uint32_t { inputs = 1, draws, state };

// The signature and the first record.
std::string checkpoint_start(const RunInputs& inputs);

// `seconds` is the work that has gone into the run.
std::string record_header(RecordKind kind, double seconds, std::string_view payload);

struct Record {
  RecordKind kind;
  std::uint32_t seconds;
  std::uint64_t length;
  std::uint64_t checksum;
  std::uint64_t offset;  // of the payload
};

struct CheckpointContents {
  RunInputs inputs;
  Platform platform;
  std::optional<RunState> state;  // the last
  std::vector<Record> draws;      // those before it
  double seconds = 0;
  std::uint64_t size = 0;        // up to the end of that state
  std::uint64_t dead_bytes = 0;  // in states, which the next makes useless
  bool has_damage = false;       // after `size`, and not just a record cut short
};

enum class Checksums { verify, ignore };

// These throw UserError, without the file's name, for bytes that are foreign, too new or of no use.
CheckpointContents read_checkpoint(std::istream& file, Checksums checksums = Checksums::verify);

// The contents must have a state. The result reads `file` as it is asked for draws.
SavedRun saved_run(const CheckpointContents& contents, std::shared_ptr<std::istream> file);

// Empty if it has no state. This reads only the records' headers.
std::optional<double> seconds_of_work(std::istream& file);

}  // namespace warpfrog
