// The checkpoint of a run: when it is written, who may write it, and when it goes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "host/formats/checkpoint/checkpoint_format.hpp"
#include "host/support/locked_file.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog {

// The file that `fit` names, at the end of any link.
std::filesystem::path behind_link(const std::filesystem::path& fit);

inline constexpr const char* checkpoint_extension = ".checkpoint";
std::filesystem::path checkpoint_path(const std::filesystem::path& fit);

// An empty file is only a lock.
bool has_checkpoint(const std::filesystem::path& fit);

// As a shell takes it.
std::string resume_command(const std::filesystem::path& fit);

class Checkpoint final : public RunSaver {
 public:
  // Touches no file. `every` is in seconds, and by default grows with the run.
  Checkpoint(const std::filesystem::path& fit, std::optional<double> every);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  // Leaves the file only if it holds work.
  ~Checkpoint() override;

  // For a new run. Throws UserError if that would destroy the work of a long run or of one that is running.
  void claim(bool restart, const Notify& notify);

  // For the run that it holds, if it exists. Throws UserError if that is running.
  void claim_to_resume();

  // One of these comes before the run. The first is for one with no past, which only its inputs describe.
  void begin(std::shared_ptr<const RunInputs> inputs);
  void go_on_in_new_file(std::shared_ptr<const RunInputs> inputs, double seconds);
  void go_on(std::shared_ptr<const RunInputs> inputs, const CheckpointContents& contents);

  bool is_due() override;
  double interval() const override;
  void keep(const RunState& state, const History& history) override;

  bool holds_work() const { return holds_work_; }

  // A new empty file where the fit can be written, or no path for a run so short that it has no checkpoint.
  // Unlike a random name, it is found again after a kill.
  std::filesystem::path make_scratch();

  // A fit must be on the disk before the checkpoint of a long run goes.
  void make_durable(const std::filesystem::path& fit) const;

  // Once the fit is complete. The file goes with this object.
  void discard();

 private:
  // The part of the file that counts.
  struct Written {
    std::uint64_t size = 0;
    std::uint64_t dead_bytes = 0;
    std::size_t draws = 0;
    std::size_t dropped_transitions = 0;
  };

  bool try_lock();
  std::optional<double> earlier_work() const;
  [[noreturn]] void refuse_as_busy() const;
  void write_inputs_early() noexcept;
  void append(const std::string& encoded, const RunState& state, const History& history);
  void rewrite(const std::string& encoded, const RunState& state, const History& history);
  Written write_records(const LockedFile& file, Written written, const std::string& encoded,
                        const RunState& state, const History& history) const;
  LockedFile open_scratch() const;
  double seconds() const { return earlier_seconds_ + (clock_ ? clock_->seconds() : 0); }

  std::filesystem::path fit_;  // for messages, as is the next
  std::string name_;
  std::filesystem::path path_;
  std::filesystem::path scratch_;
  std::filesystem::perms permissions_;
  std::optional<double> every_;
  std::shared_ptr<const RunInputs> inputs_;

  std::optional<LockedFile> file_;
  bool is_worthless_ = false;  // it is empty, or has only the inputs of a run that is still going
  bool holds_work_ = false;    // of this run
  Written written_;

  std::optional<Stopwatch> clock_;  // from the end of compiling
  double earlier_seconds_ = 0;
  std::optional<double> last_kept_;  // empty if a state is due at once
  double last_synced_ = 0;
  std::size_t state_bytes_ = 0;

  std::jthread early_writer_;  // it owns the file until it is joined
};

}  // namespace warpfrog
