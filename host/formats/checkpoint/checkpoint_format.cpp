#include "host/formats/checkpoint/checkpoint_format.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "host/formats/fit/settings.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/bytes.hpp"
#include "host/support/stop.hpp"
#include "host/toolchain/processor.hpp"

namespace warpfrog {

template <class Archive>
void describe(Archive& archive, DataVariable& variable) {
  archive(variable.dims, variable.values);
}

namespace {

// As in PNG, a transfer that changes line ends or drops the eighth bit spoils it.
constexpr std::string_view signature = "\x89warpfrog ckpt\r\n";
constexpr std::size_t start_size = signature.size() + sizeof checkpoint_format_version;
constexpr std::size_t header_size = 24;

template <class Inputs, class Where, class Text>
auto members_of_first_record(Inputs& inputs, Where& platform, Text& settings) {
  return std::tie(platform.version, platform.processor, inputs.run_id, settings, inputs.program,
                  inputs.data.values, inputs.data.labels, inputs.data.levels);
}

std::uint64_t checksum_of(RecordKind kind, std::uint32_t seconds, std::string_view payload) {
  const std::uint64_t seed = std::uint64_t{seconds} << 32 | static_cast<std::uint32_t>(kind);
  return XXH3_64bits_withSeed(payload.data(), payload.size(), seed);
}

std::string read_at(std::istream& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  file.seekg(static_cast<std::streamoff>(offset));
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size)))
    throw std::runtime_error("the checkpoint cannot be read");
  return bytes;
}

// Those that are not cut short, whatever they hold.
std::vector<Record> list_records(std::istream& file) {
  const std::streamoff end = file.seekg(0, std::ios::end).tellg();
  if (end < 0) throw UserError("it cannot be read");
  const auto size = static_cast<std::uint64_t>(end);
  const std::string start = read_at(file, 0, std::min<std::uint64_t>(size, start_size));
  if (!signature.starts_with(std::string_view(start).substr(0, signature.size())))
    throw UserError("it is not a checkpoint of warpfrog's");
  if (size < start_size) return {};
  std::uint32_t version = 0;
  from_bytes(std::string_view(start).substr(signature.size()), version);
  if (version > checkpoint_format_version) {
    throw UserError(
        fmt::format("its format is version {}, and this warpfrog reads up to version {}. Use a newer one",
                    version, checkpoint_format_version));
  }
  std::vector<Record> records;
  for (std::uint64_t next = start_size; size - next >= header_size;) {
    Record record{.offset = next + header_size};
    from_bytes(read_at(file, next, header_size), record.kind, record.seconds, record.length, record.checksum);
    if (record.length > size - record.offset) break;
    records.push_back(record);
    // After a power failure a file may end in zeros.
    if (record.length == 0) break;
    next = record.offset + record.length;
  }
  return records;
}

void read_inputs(std::string_view payload, CheckpointContents& contents) {
  std::string settings;
  std::apply([&](auto&... members) { from_bytes(payload, members...); },
             members_of_first_record(contents.inputs, contents.platform, settings));
  contents.inputs.options = read_settings(settings);
  contents.platform.version = printable(contents.platform.version);
  for (auto& entry : contents.inputs.data.values) {
    require_whole(entry.second);
    entry.second.source = "the checkpoint";
  }
}

}  // namespace

Platform Platform::present() { return {WARPFROG_VERSION, toolchain::machine_identity()}; }

std::string checkpoint_start(const RunInputs& inputs) {
  const Platform platform = Platform::present();
  const std::string settings = settings_json(inputs.options);
  std::string payload = std::apply([](const auto&... members) { return to_bytes(members...); },
                                   members_of_first_record(inputs, platform, settings));
  payload.insert(0, std::string(signature) + to_bytes(checkpoint_format_version) +
                        record_header(RecordKind::inputs, 0, payload));
  return payload;
}

std::string record_header(RecordKind kind, double seconds, std::string_view payload) {
  const auto whole_seconds = static_cast<std::uint32_t>(std::min(seconds, 4e9));
  return to_bytes(kind, whole_seconds, payload.size(), checksum_of(kind, whole_seconds, payload));
}

CheckpointContents read_checkpoint(std::istream& file, Checksums checksums) {
  const std::vector<Record> records = list_records(file);
  if (records.empty()) throw UserError("it is truncated, and holds nothing to resume");
  CheckpointContents contents;
  std::string state;
  std::vector<Record> new_draws;
  for (const Record& record : records) {
    throw_if_stopped();
    std::string payload = read_at(file, record.offset, record.length);
    contents.has_damage = checksums == Checksums::verify &&
                          record.checksum != checksum_of(record.kind, record.seconds, payload);
    if (&record == records.data()) {
      require_intact(!contents.has_damage && record.kind == RecordKind::inputs,
                     "its program and data fail their checksum");
      read_inputs(payload, contents);
    } else if (contents.has_damage) {
      break;
    } else if (record.kind == RecordKind::draws) {
      new_draws.push_back(record);
      continue;
    } else {
      require_intact(record.kind == RecordKind::state, "a record is of no known kind");
      state = std::move(payload);
      contents.draws.insert(contents.draws.end(), new_draws.begin(), new_draws.end());
      new_draws.clear();
      contents.dead_bytes += header_size + record.length;
    }
    contents.seconds = record.seconds;
    contents.size = record.offset + record.length;
  }
  if (!state.empty()) contents.state = decode_run_state(state);
  return contents;
}

SavedRun saved_run(const CheckpointContents& contents, std::shared_ptr<std::istream> file) {
  const RunState& state = contents.state.value();
  // Room is made for the draws before they are read.
  require_intact(state.draws * state.shape.chains <= contents.size / sizeof(DrawStats), "draws are missing");
  auto next_draws = [file = std::move(file), records = contents.draws, shape = state.shape,
                     left = state.draws, next = std::size_t{0}]() mutable {
    require_intact(next < records.size(), "draws are missing");
    const Record& record = records[next++];
    History draws = decode_draws(read_at(*file, record.offset, record.length), shape);
    require_intact(draws.draws() <= left, "it has more draws than its state counts");
    left -= draws.draws();
    return draws;
  };
  return {state, std::move(next_draws)};
}

std::optional<double> seconds_of_work(std::istream& file) {
  std::optional<double> seconds;
  for (const Record& record : list_records(file)) {
    if (record.kind == RecordKind::state) seconds = record.seconds;
  }
  return seconds;
}

}  // namespace warpfrog
