#include "host/formats/checkpoint/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "host/formats/text/text_file.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds short_run(100);
constexpr double long_run_seconds = 60;
constexpr double share_at_risk = 0.05;
constexpr double state_bytes_per_second = 1e7;  // about a hundredth of what a disk takes
constexpr std::uint64_t tolerated_dead_bytes = 1 << 20;

std::string duration_text(double seconds) {
  if (seconds < 1) return "under a second";
  if (seconds < 120) return counted(static_cast<std::size_t>(seconds), "second");
  return seconds < 7200 ? fmt::format("{:.0f} minutes", seconds / 60)
                        : fmt::format("{:.0f} hours", seconds / 3600);
}

// It holds the data, so it is no easier to read than the fit that is there.
fs::perms permissions_for(const fs::path& fit) {
  const auto for_all = static_cast<fs::perms>(0666);
  std::error_code error;
  const fs::file_status status = fs::status(fit, error);
  return error ? for_all : (status.permissions() & for_all) | fs::perms::owner_read | fs::perms::owner_write;
}

void remove_quietly(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
}

}  // namespace

fs::path behind_link(const fs::path& fit) {
  std::error_code error;
  const fs::path target = fs::is_symlink(fit, error) ? fs::canonical(fit, error) : fit;
  return error ? fit : target;
}

fs::path checkpoint_path(const fs::path& fit) { return behind_link(fit) += checkpoint_extension; }

bool has_checkpoint(const fs::path& fit) {
  std::error_code error;
  return fs::file_size(checkpoint_path(fit), error) > 0 && !error;
}

std::string resume_command(const fs::path& fit) {
  const std::string name = (fit.native().starts_with('-') ? "./" : "") + fit.string();
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-+./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(name, is_plain)) return "warpfrog resume " + name;
  std::string command = "warpfrog resume '";
  for (const char c : name) command += c == '\'' ? R"('\'')" : std::string(1, c);
  return command + '\'';
}

Checkpoint::Checkpoint(const fs::path& fit, std::optional<double> every)
    : fit_(fit),
      name_(checkpoint_path(fit).string()),
      path_(fs::absolute(name_)),
      scratch_(fs::path(path_) += ".part"),
      permissions_(permissions_for(fit)),
      every_(every),
      last_kept_(0) {
  if (every && !(*every >= 0))
    throw UserError(
        fmt::format("{} must be at least 0 seconds, but is {}", option_name("checkpoint_every"), *every));
  std::error_code error;
  for (const fs::path& path : {path_, scratch_}) {
    const fs::file_type type = fs::symlink_status(path, error).type();
    if (type == fs::file_type::not_found || type == fs::file_type::regular) continue;
    throw UserError(fmt::format("cannot write the checkpoint {}: {}", path.string(),
                                error ? error.message() : "that is not a regular file"));
  }
}

Checkpoint::~Checkpoint() {
  early_writer_ = {};
  if (!file_) return;
  remove_quietly(scratch_);
  if (is_worthless_) remove_quietly(path_);
}

bool Checkpoint::try_lock() {
  file_ = LockedFile::open(path_, permissions_);
  is_worthless_ = file_ && fs::file_size(path_) == 0;
  return file_.has_value();
}

std::optional<double> Checkpoint::earlier_work() const {
  std::ifstream file(path_, std::ios::binary);
  return file ? seconds_of_work(file) : std::nullopt;
}

void Checkpoint::refuse_as_busy() const {
  throw UserError(fmt::format("another run is writing {}. Wait for it, stop it, or give another {}", name_,
                              option_name("output")));
}

// Short runs may share an output, as they always could, since none of them saves a state.
void Checkpoint::claim(bool restart, const Notify& notify) {
  if (!fs::exists(path_)) return;
  std::optional<double> seconds;
  try {
    if (try_lock() && restart) return;
    seconds = earlier_work();
  } catch (const UserError& error) {
    throw UserError(
        fmt::format("{} is in the way: {}. {} discards it", name_, error.what(), option_name("restart")));
  } catch (const std::system_error& error) {
    throw UserError(fmt::format("cannot write the checkpoint {}: {}", name_, error.code().message()));
  }
  if (!seconds) return;
  if (!file_) refuse_as_busy();
  const std::string what = fmt::format("{} holds {} of an unfinished run", name_, duration_text(*seconds));
  if (*seconds >= long_run_seconds) {
    throw UserError(fmt::format("{}. `{}` continues it, and {} discards it", what, resume_command(fit_),
                                option_name("restart")));
  }
  if (notify) notify(what + ", which this run replaces");
}

void Checkpoint::claim_to_resume() {
  try {
    if (!try_lock()) refuse_as_busy();
  } catch (const std::system_error& error) {
    throw UserError(fmt::format("cannot write the checkpoint {}: {}", name_, error.code().message()));
  }
}

// The first step, or the compiler, may take any time, so this needs a thread.
void Checkpoint::begin(std::shared_ptr<const RunInputs> inputs) {
  inputs_ = std::move(inputs);
  early_writer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, short_run, [] { return false; });
    if (!stop.stop_requested()) write_inputs_early();
  });
}

void Checkpoint::write_inputs_early() noexcept {
  try {
    if (!file_ && try_lock() && !is_worthless_) file_.reset();
    if (!file_) return;
    is_worthless_ = true;
    LockedFile file = open_scratch();
    const std::uint64_t size = file.write(0, checkpoint_start(*inputs_));
    fs::rename(scratch_, path_);
    file_ = std::move(file);
    written_ = {size};
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `keep` tries again, and reports it
  }
}

void Checkpoint::go_on_in_new_file(std::shared_ptr<const RunInputs> inputs, double seconds) {
  inputs_ = std::move(inputs);
  earlier_seconds_ = seconds;
  last_kept_.reset();
}

void Checkpoint::go_on(std::shared_ptr<const RunInputs> inputs, const CheckpointContents& contents) {
  inputs_ = std::move(inputs);
  last_kept_ = last_synced_ = earlier_seconds_ = contents.seconds;
  holds_work_ = true;
  written_ = {contents.size, contents.dead_bytes};
  if (!contents.state) return;
  written_.draws = contents.state->draws;
  written_.dropped_transitions = contents.state->sampling.dropped_transitions;
}

bool Checkpoint::is_due() {
  if (!clock_) clock_.emplace();
  return !last_kept_ || seconds() - *last_kept_ >= interval();
}

// Draws are written once whatever the interval, but a state is written every time.
double Checkpoint::interval() const {
  return every_.value_or(std::max(std::clamp(share_at_risk * seconds(), 1.0, long_run_seconds),
                                  static_cast<double>(state_bytes_) / state_bytes_per_second));
}

void Checkpoint::keep(const RunState& state, const History& history) {
  early_writer_ = {};
  const std::string encoded = encode(state);
  try {
    if (!file_ && (!try_lock() || earlier_work())) {
      file_.reset();
      refuse_as_busy();
    }
    const bool has_same_draws = written_.dropped_transitions == state.sampling.dropped_transitions;
    const bool is_mostly_dead = 2 * written_.dead_bytes > written_.size + tolerated_dead_bytes;
    if (written_.size > 0 && has_same_draws && !is_mostly_dead) {
      append(encoded, state, history);
    } else {
      rewrite(encoded, state, history);
    }
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot write the checkpoint {}: {}", name_, error.code().message()));
  }
  is_worthless_ = false;
  holds_work_ = true;
  state_bytes_ = encoded.size();
  last_kept_ = seconds();
}

void Checkpoint::append(const std::string& encoded, const RunState& state, const History& history) {
  const LockedFile& file = file_.value();
  file.truncate(written_.size);  // of what a kill has left
  try {
    written_ = write_records(file, written_, encoded, state, history);
  } catch (const std::system_error&) {
    file.truncate(written_.size);
    throw;
  }
  if (seconds() - last_synced_ < long_run_seconds) return;
  file.sync();
  last_synced_ = seconds();
}

// The new file is locked before it gets the name.
void Checkpoint::rewrite(const std::string& encoded, const RunState& state, const History& history) {
  LockedFile file = open_scratch();
  const Written written =
      write_records(file, {file.write(0, checkpoint_start(*inputs_))}, encoded, state, history);
  if (seconds() >= long_run_seconds) file.sync();
  fs::rename(scratch_, path_);
  file_ = std::move(file);
  written_ = written;
}

Checkpoint::Written Checkpoint::write_records(const LockedFile& file, Written written,
                                              const std::string& encoded, const RunState& state,
                                              const History& history) const {
  const auto write = [&](RecordKind kind, const std::string& payload) {
    written.size = file.write(file.write(written.size, record_header(kind, seconds(), payload)), payload);
  };
  while (written.draws < state.draws) {
    const std::size_t count = std::min(state.draws - written.draws, history.block_draws());
    write(RecordKind::draws, encode_draws(history.part(written.draws, count)));
    written.draws += count;
  }
  write(RecordKind::state, encoded);
  written.dead_bytes += encoded.size();
  written.dropped_transitions = state.sampling.dropped_transitions;
  return written;
}

LockedFile Checkpoint::open_scratch() const {
  fs::remove(scratch_);
  std::optional<LockedFile> file = LockedFile::open(scratch_, permissions_);
  if (!file) refuse_as_busy();
  return std::move(*file);
}

fs::path Checkpoint::make_scratch() {
  early_writer_ = {};
  if (!file_) return {};
  open_scratch();
  return scratch_;
}

void Checkpoint::make_durable(const fs::path& fit) const {
  if (seconds() < long_run_seconds) return;
  if (const std::optional<LockedFile> file = LockedFile::open(fit, permissions_)) file->sync();
}

void Checkpoint::discard() {
  early_writer_ = {};
  is_worthless_ = true;
  holds_work_ = false;
}

}  // namespace warpfrog
