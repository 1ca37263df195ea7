// Records what chains meet besides valid points: faults (which stop the run), rejections and prints.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/backends/device.hpp"
#include "host/inference/incidents/rejections.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog {

class Model;

class ChainIncidents {
 public:
  // Takes a point from the chains' coordinates to the model's.
  using ToModel = std::function<std::vector<double>(std::vector<double>)>;

  explicit ChainIncidents(Device& memory) : block_(memory) {}

  // Chains record nothing until this is called. The model's log density must have been traced.
  void watch(const Model& model);

  // Gives the launch the arrays in which its chains record.
  Launch prepared(Launch launch);

  // Collects the incidents of a finished launch. It copies from the device only if a chain had one, and then
  // only the counts and a few points. Throws UserError if a chain reached a fault.
  void review(const Launch& launch, std::span<const ChainTotals> totals, bool is_warmup,
              const ToModel& to_model);

  // Returns an entry for each check that failed. One line of the program may have several checks.
  std::vector<Rejections> rejections() const;

  // The bytes are opaque, and let a run resume. An empty string stands for no incidents.
  std::string save() const;
  void restore(const std::string& bytes);

 private:
  struct Count {
    std::size_t points = 0;
    // The count at which the interpreter next looks, if the check is a fault or is still unexplained.
    std::size_t next_replay = 1;
  };

  struct Tally {
    int code = 0;
    Count warmup, sampling;
    std::string message;

    template <class Archive>
    friend void describe(Archive& archive, Tally& tally) {
      archive(tally.code, tally.warmup, tally.sampling, tally.message);
    }
  };

  // A slot that was used, by its index in the launch's array.
  struct Used {
    Incident incident;
    std::size_t index;
  };

  Tally& tally_of(int code);
  std::vector<double> point_of(const Launch& launch, const Used& slot) const;
  void print(const Launch& launch, std::span<const Used> slots, const ToModel& to_model);
  void explain(const Launch& launch, std::span<const Used> slots, Tally& tally, Count& count,
               const ToModel& to_model) const;

  const Model* model_ = nullptr;
  DeviceArray<std::byte> block_;
  std::vector<Tally> tallies_;
  std::size_t lines_left_ = 0, replays_left_ = 0;
  // Whether each chain has printed yet in this launch, including its earlier pieces.
  std::vector<bool> has_printed_;
};

}  // namespace warpfrog
