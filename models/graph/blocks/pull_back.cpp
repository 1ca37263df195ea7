#include <algorithm>

#include "models/graph/block.hpp"

namespace warpfrog {

std::vector<Real> pull_back(const Block& block, std::span<const Real> arguments,
                            std::span<const Real> seeds) {
  const int count = static_cast<int>(arguments.size());
  Block pulled = block;
  pulled.routine = "blocks::PullBack<" + block.routine + ">";
  pulled.value_routine.clear();
  pulled.sizes.insert(pulled.sizes.begin(), {count, block.results});
  pulled.results = count;
  pulled.scratch = block.results + block.scratch;
  pulled.backward = nullptr;
  pulled.forward = [block, count](const Block&, Block::Numbers x) {
    double *const adjoints = x.arguments + count, *const scratch = x.scratch + block.results;
    std::fill_n(x.results, count, 0.0);
    if (std::all_of(adjoints, adjoints + block.results, [](double adjoint) { return adjoint == 0; })) return;
    block.forward(block, {x.arguments, x.scratch, scratch, nullptr, nullptr});
    block.backward(block, {x.arguments, x.scratch, scratch, adjoints, x.results});
  };
  std::vector<Real> operands(arguments.begin(), arguments.end());
  operands.insert(operands.end(), seeds.begin(), seeds.end());
  return apply_block(std::move(pulled), operands);
}

}  // namespace warpfrog
