// Statistics of draws, computed where the draws are. Definitions are those of R's `posterior`
// (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021), and the HDI is ArviZ's.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace warpfrog {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

enum class Memory { host, device };  // `device` belongs to the calling thread's current CUDA context

// A view of draws that it does not own. Strides count doubles.
struct DrawsView {
  const double* data = nullptr;
  Memory memory = Memory::host;
  std::size_t variables = 0;
  std::size_t chains = 0;
  std::size_t draws = 0;  // per chain
  std::size_t variable_stride = 0;
  std::size_t chain_stride = 0;
  std::size_t draw_stride = 0;
  // If this is not 0, each group of this many consecutive chains is an ensemble of dependent walkers. An ESS
  // is then at most the one that the ensembles' means imply.
  std::size_t walkers = 0;

  // Views a dense array indexed [variable][chain][draw].
  static DrawsView dense(const double* data, std::size_t variables, std::size_t chains, std::size_t draws,
                         Memory memory = Memory::host) {
    return {data, memory, variables, chains, draws, chains * draws, draws, 1};
  }

  DrawsView in_ensembles_of(std::size_t count) const {
    DrawsView view = *this;
    view.walkers = count;
    return view;
  }

  // Returns a view of up to `count` variables, from `first` on.
  DrawsView slice(std::size_t first, std::size_t count) const {
    DrawsView part = *this;
    part.data += first * variable_stride;
    part.variables = count < variables - first ? count : variables - first;
    return part;
  }
};

struct SummaryOptions {
  double hdi_mass = 0.94;
  std::size_t superchains = 0;  // equal groups of consecutive chains; 0 where none are known
  bool use_device = false;      // for draws in host memory: copy them to the GPU, a batch at a time
};

// How the chains compare on one series. Distances are in within-chain standard deviations.
struct Agreement {
  double rhat = undefined;
  double autocorrelation_time = undefined;  // seen from inside the chains, so blind to their disagreement
  double drift = undefined;                 // from the first halves of the chains to the second halves
  double outlier_offset = undefined;        // from the mean of all chains to that of the farthest
  std::size_t outlier_chain = 0;
};

// What the verdict needs to know about one variable's chains, beyond its published statistics.
struct Mixing {
  Agreement location;             // of the rank-normalised draws
  Agreement scale;                // of their distances from the median, rank-normalised too
  std::size_t frozen_chains = 0;  // how many chains hold one value throughout
  bool discrete = false;          // every draw is an integer
};

// A statistic that is not defined, such as the ESS of a constant, is NaN.
struct Summary {
  double mean = undefined;
  double sd = undefined;
  double q5 = undefined;
  double q50 = undefined;
  double q95 = undefined;
  double hdi_low = undefined;
  double hdi_high = undefined;
  double mcse_mean = undefined;
  double mcse_sd = undefined;
  double ess_bulk = undefined;
  double ess_tail = undefined;
  double rhat = undefined;
  double rhat_nested = undefined;
  Mixing mixing;
};

// Whether `Memory::device` works: this build has code for the current GPU, and the driver can run it.
bool can_summarize_on_device();

// One summary for each variable. Host draws use the threads of the caller's TBB arena, and the results do
// not depend on their number. Throws UserError for options that do not suit the draws.
std::vector<Summary> summarize(const DrawsView& draws, const SummaryOptions& options = {});

// An estimate of the smallest bulk or tail ESS among the variables, at a fraction of the cost of
// `summarize`: a run goes on until this reaches its target, and only then asks for a verdict. Variables
// without an ESS are left out, and the result is NaN if all are.
double rough_ess(const DrawsView& draws);

}  // namespace warpfrog
