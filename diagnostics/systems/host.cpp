#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "diagnostics/batch/summarize.hpp"
#include "diagnostics/systems/entry.hpp"
#include "diagnostics/systems/host_system.hpp"

namespace warpfrog::diagnostics {
namespace {

template <class F>
void for_each_batch(const DrawsView& draws, Index batch_size, const F& f) {
  tbb::enumerable_thread_specific<Batch<HostSystem>> batches;
  tbb::parallel_for(Index{0}, draws.variables, batch_size, [&](Index first) {
    Batch<HostSystem>& batch = batches.local();
    load(batch, draws.slice(first, batch_size));
    f(batch, first);
  });
}

}  // namespace

void summarize_on_host(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                       std::span<Summary> summaries) {
  const std::vector<double> scores = normal_scores(Shape::of(draws).split_size());
  for_each_batch(draws, batch_size, [&](Batch<HostSystem>& batch, Index first) {
    summarize(batch, options, scores.data(), &summaries[first]);
  });
}

void rough_ess_on_host(const DrawsView& draws, std::size_t batch_size, std::span<double> ess) {
  for_each_batch(draws, batch_size,
                 [&](Batch<HostSystem>& batch, Index first) { rough_ess(batch, &ess[first]); });
}

}  // namespace warpfrog::diagnostics
