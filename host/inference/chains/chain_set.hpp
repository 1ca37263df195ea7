// All chains of a run. Their positions and draws live in the back end's memory, which may be a GPU's, so no
// member brings more of them to the host than it is asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/inference/chains/kept_draws.hpp"
#include "host/inference/chains/window.hpp"
#include "host/inference/incidents/chain_incidents.hpp"

namespace warpfrog {

class Coordinates;
class Mapping;

struct ChainShape {
  std::size_t chains;
  std::size_t superchains;  // equal groups of consecutive chains that share a start
  std::size_t integer_count = 0;
  std::size_t unsummed_integers = 0;  // integers that are not summed out of a window's log densities
  std::size_t walkers = 0;            // the size of each group of walkers, or 0 for independent chains
  bool uses_gradient = true;
  Coordinates* coordinates = nullptr;  // the back end itself, if warm-up may map the latents
  std::size_t constant_count = 0;
};

// Sums over all chains and transitions of one call.
struct Progression {
  double transitions = 0;
  double acceptance = 0;
  double divergences = 0;
  double gradients = 0;
  std::vector<Chees> chees;  // each chain's ChEES criterion, if it was measured

  double acceptance_rate() const { return acceptance / transitions; }
};

// What changes as chains run, apart from their kept draws, in host memory.
struct ChainsState {
  Metric metric;
  std::vector<double> positions;
  std::vector<double> step_sizes;
  std::vector<int> integers;
  std::uint32_t transitions = 0;
  std::size_t gradients = 0;
  HostDraws window;
  std::vector<double> ends;  // a copy of `Launch::ends`, or empty
  std::string incidents;     // what ChainIncidents saved
};

class ChainSet : public ChainShape {
 public:
  // The chains have no positions until they are placed.
  ChainSet(Backend& backend, const ChainShape& shape, std::uint32_t seed, Metric metric);
  ChainSet(const ChainSet&) = delete;
  ChainSet& operator=(const ChainSet&) = delete;

  // Estimates the least device memory that these chains need. Kept draws use more if there is room.
  static std::size_t least_bytes(const ChainShape& shape, std::size_t dimension);

  // A point has `dimension()` continuous coordinates, then the integers, and then its chain's constants.
  std::size_t dimension() const { return metric.dimension(); }
  std::size_t width() const { return dimension() + integer_count + constant_count; }

  Density& density() const { return backend; }

  // These convert points [count][width] between the chains' coordinates and the model's. Of all that a set
  // holds, only the kept draws are in the model's.
  std::vector<double> to_model(std::vector<double> points) const;
  std::vector<double> from_model(std::vector<double> points) const;
  bool is_mapped() const;
  std::vector<std::string> mapped_parameters() const;

  // Null stands for the model's own coordinates. The chains stay at their points, and the window is emptied.
  void change_coordinates(std::unique_ptr<Mapping> mapping);

  // Counts multiply-adds, including the sampler's own arithmetic but not the metric's.
  double work_per_gradient() const { return backend.work() + 30.0 * metric.dimension(); }

  // Returns the present points of some chains, as [chain][width].
  std::vector<double> points_of(std::span<const std::size_t> some);

  // Moves chain `some[k]` to row k of `points`.
  void place(std::span<const std::size_t> some, std::span<const double> points);

  // Moves the chains of superchain k to row k of `points`. With fewer rows, superchains share them in turn.
  void place_superchains(std::span<const double> points);

  // Gives chain `to[k]` the position, the step size and the window of chain `from[k]`. It keeps its own
  // constants. No chain may be in both.
  void copy_chains(std::span<const std::size_t> from, std::span<const std::size_t> to);
  // Copies only the windows of those chains.
  void copy_windows(std::span<const std::size_t> from, std::span<const std::size_t> to);

  // Evaluates `points`, which is [owner][dimension], each with the integers and constants of its owner chain.
  Densities evaluate(const double* points, std::span<const std::size_t> owners);

  // Adds draws to the window. If `draws` is 0, it only updates the integers.
  Progression warm_up(int draws, int thin, const Tuning& tuning);

  // Makes transitions for their effect on the step sizes alone, and then restores the positions.
  void try_steps(int transitions, const Tuning& tuning);

  std::vector<ChainMeasure> measure_chains(std::size_t last_draws);

  // Adds kept draws. Until `end_launch`, calls are pieces of one launch, whose draws do not depend on where
  // it is cut. For walkers, all pieces but the last must make whole turns.
  Progression sample(int draws, int thin, const Tuning& tuning);
  bool is_in_launch() const { return has_ends_; }
  void end_launch() { has_ends_ = false; }

  // A snapshot stays on the device until it is downloaded. Each replaces the one before.
  void take_snapshot();
  // The same with no work for the device, if no chain has moved since the last.
  void update_snapshot();
  ChainsState download_snapshot() const;
  void restore(const ChainsState& state);

  Backend& backend;
  const std::uint32_t seed;
  Metric metric;
  std::vector<double> step_sizes;
  // [chain][constant_count]. They come with the points that are placed, and may be changed between launches.
  std::vector<double> constants;
  std::uint32_t transitions = 0;
  std::size_t gradients = 0;

 private:
  Tasks tasks_;

 public:
  Window window;
  KeptDraws kept;
  ChainIncidents incidents;

 private:
  // Chains that run in one launch.
  struct Group {
    DrawRows present;
    std::span<double> step_sizes;
    std::span<const double> constants;
    Partners partners = {};
    bool is_piece = false;  // this call is one piece of a longer launch
  };

  // Buffers in which each half of the walkers runs as a set of chains of its own.
  struct Halves {
    DeviceArray<int> members;  // the chains of the first half, and then those of the second
    DrawBuffer present;        // draw 0 holds the first half, and draw 1 the second
    DrawBuffer turn;
  };

  struct Snapshot {
    std::optional<ChainsState> on_host;  // empty while the arrays are being copied
    DrawBuffer present;                  // the second draw holds the ends
    Window window;
    bool has_ends = false;
  };

  Progression advance(int draws, int thin, const Tuning& tuning, const DrawRows& to, bool is_piece);
  Progression advance_in_halves(int draws, int thin, const Tuning& tuning, const DrawRows& to);
  void launch(const Group& group, int draws, int thin, const Tuning& tuning, const DrawRows& to,
              Progression& sum);
  void place_rows(std::span<const double> points, std::span<const std::size_t> rows,
                  std::span<const std::size_t> some);
  // Uploads a list of chains to the device. `side` is 0 for the source of a copy, and 1 for its target.
  const int* list(int side, std::span<const std::size_t> some);

  ConstantRows upload_constants(std::span<const double> rows);
  std::span<double> constants_of(std::size_t chain) {
    return std::span(constants).subspan(chain * constant_count, constant_count);
  }

  DrawRows present() const { return state_.rows(); }
  DrawRows ends() const { return state_.rows().from(1); }

  DrawBuffer state_;  // the present points, and the whitened ends of the last piece
  DrawBuffer spare_;
  bool has_ends_ = false;
  bool is_warmup_ = true;
  std::vector<double> uploaded_metric_;
  DeviceArray<double> metric_numbers_;
  DeviceArray<double> launch_steps_;
  DeviceArray<double> launch_constants_;
  DeviceArray<double> log_marginals_;
  DeviceArray<ChainTotals> totals_;
  std::vector<ChainTotals> host_totals_;
  DeviceArray<int> lists_;
  std::optional<Halves> halves_;
  Snapshot snapshot_;
};

// The number of equal groups of chains that share a start. Few chains each get their own.
std::size_t count_superchains(std::size_t chains);

// Returns 0, 1, ..., count - 1.
std::vector<std::size_t> first_indexes(std::size_t count);

}  // namespace warpfrog
