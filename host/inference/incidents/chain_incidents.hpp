// What chains met besides valid points: faults, which stop the run, rejections, which are counted, and
// prints.
#pragma once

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
  explicit ChainIncidents(Device& memory) : block_(memory) {}

  // Until then, chains record nothing. The model's log density must have been traced.
  void watch(const Model& model);

  // Gives the launch the arrays in which its chains record.
  Launch prepared(Launch launch);

  // After that launch. It copies nothing from the device unless a chain had an incident, and then only the
  // counts and a few points. Throws UserError if a chain reached a fault.
  void review(const Launch& launch, std::span<const ChainTotals> totals, bool is_warmup);

  // One for each failed check, of which a line may have several.
  std::vector<Rejections> rejections() const;

  // Opaque bytes, for a run that goes on later. Empty ones stand for no incidents.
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
  void print(const Launch& launch, std::span<const Used> slots);
  void explain(const Launch& launch, std::span<const Used> slots, Tally& tally, Count& count) const;

  const Model* model_ = nullptr;
  DeviceArray<std::byte> block_;
  std::vector<Tally> tallies_;
  std::size_t lines_left_ = 0, replays_left_ = 0;
  // By chain, in the launch of which this one is a piece.
  std::vector<bool> has_printed_;
};

}  // namespace warpfrog
