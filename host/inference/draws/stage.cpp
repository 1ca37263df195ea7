#include "host/inference/draws/stage.hpp"

#include <tbb/task_arena.h>

#include <algorithm>

#include "host/backends/cuda/card_shares.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

// A GPU wants millions of draws at a time. A core takes about a tenth of a second over its block.
constexpr std::size_t card_block = 1 << 26;
constexpr std::size_t core_block = 1 << 22;

}  // namespace

Stage::Stage(Device& device) : block_(device) {}

bool Stage::is_on_card() const {
  const Gpu* gpu = block_.device().gpu();
  return gpu && gpu->is_cuda() && can_summarize_on_device();
}

void Stage::for_each_block(const DrawTable& table, std::size_t walkers, const VisitBlock& visit) {
  const auto visit_unless_stopped = [&](std::size_t first, const DrawsView& block) {
    throw_if_stopped();
    visit(first, block.in_ensembles_of(walkers));
  };
  std::size_t most = 0;
  if (is_on_card()) {
    const Card& card = block_.device().gpu()->card();
    if (has_room_for_summaries(card, table.rows()))
      most = std::min(card_block, bytes_of(CardShare::staged_draws, card) / sizeof(double));
  }
  if (table.rows() <= most) {
    return table.for_each_dense_block(most, [&](std::size_t first, const DrawsView& block) {
      const double* copy = block_.assign({block.data, block.variables * table.rows()});
      visit_unless_stopped(
          first, DrawsView::dense(copy, block.variables, block.chains, block.draws, Memory::device));
    });
  }
  // On the host, blocks are cut up only so that a request to stop is noticed soon.
  const std::size_t threads = tbb::this_task_arena::max_concurrency();
  const std::size_t step = threads * std::max<std::size_t>(core_block / (table.rows() + 1), 1);
  table.for_each_block([&](std::size_t first, const DrawsView& block) {
    for (std::size_t done = 0; done < block.variables; done += step)
      visit_unless_stopped(first + done, block.slice(done, step));
  });
}

}  // namespace warpfrog
