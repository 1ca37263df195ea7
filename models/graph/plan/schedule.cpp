#include "models/graph/plan/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::plan {
namespace {

// Returns the node whose row writes this node's slot: the block for a block's result, or else itself.
NodeId row_node(const Dag& dag, NodeId id) {
  return dag[id].primitive == &operations::block_result ? dag[id].operands[0].id() : id;
}

std::vector<std::vector<int>> find_sources(const Dag& dag, const std::vector<Loop>& loops,
                                           const std::vector<int>& writers) {
  std::vector<std::vector<int>> sources(loops.size());
  std::vector<int> last_reader(loops.size(), -1);
  for (int reader = 0; reader < std::ssize(loops); ++reader) {
    const auto read = [&](NodeId id) {
      if (writers[id] < 0 || last_reader[writers[id]] == reader) return;
      last_reader[writers[id]] = reader;
      sources[reader].push_back(writers[id]);
    };
    const Loop& loop = loops[reader];
    for (const Column& column : loop.columns) std::ranges::for_each(column.sources(), read);
    for (int row = 0; !loop.has_body() && row < loop.size; ++row) loop.for_each_read(dag, row, read);
  }
  return sources;
}

// Tarjan's strongly connected components, which come out with sources first.
class Components {
 public:
  explicit Components(std::vector<std::vector<int>> sources)
      : sources_(std::move(sources)), low_(sources_.size()) {
    for (int loop = 0; loop < std::ssize(sources_); ++loop) visit(loop);
  }

  std::vector<Stage> stages;

 private:
  static constexpr int finished = 1 << 30;

  int visit(int loop) {
    if (low_[loop] != 0) return low_[loop];
    open_.push_back(loop);
    const int depth = low_[loop] = static_cast<int>(open_.size());
    for (const int source : sources_[loop]) low_[loop] = std::min(low_[loop], visit(source));
    if (low_[loop] < depth) return low_[loop];
    Stage& stage = stages.emplace_back();
    stage.loops.assign(open_.begin() + depth - 1, open_.end());
    stage.recurrent =
        stage.loops.size() > 1 || std::count(sources_[loop].begin(), sources_[loop].end(), loop) > 0;
    open_.resize(depth - 1);
    for (const int member : stage.loops) low_[member] = finished;
    return finished;
  }

  std::vector<std::vector<int>> sources_;
  std::vector<int> low_, open_;
};

// A row's level is the length of the longest chain of rows of this stage that leads to it.
void order_by_level(const Dag& dag, std::vector<Loop>& loops, Stage& stage, std::vector<int>& levels) {
  struct Row {
    NodeId node;
    int loop, index;
  };
  std::vector<Row> rows;
  for (const int loop : stage.loops) {
    for (int index = 0; index < loops[loop].size; ++index)
      rows.push_back({loops[loop].rows[index], loop, index});
  }
  std::sort(rows.begin(), rows.end(), [](Row a, Row b) { return a.node < b.node; });
  for (const Row row : rows) {
    int below = 0;
    loops[row.loop].for_each_read(dag, row.index,
                                  [&](NodeId id) { below = std::max(below, levels[row_node(dag, id)]); });
    levels[row.node] = below + 1;
  }
  const auto run_of = [&](Row row) { return std::pair(levels[row.node], row.loop); };
  std::stable_sort(rows.begin(), rows.end(), [&](Row a, Row b) { return run_of(a) < run_of(b); });

  std::vector<std::vector<int>> orders(loops.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::vector<int>& order = orders[rows[i].loop];
    const int position = static_cast<int>(order.size());
    if (i == 0 || run_of(rows[i]) != run_of(rows[i - 1]))
      stage.runs.push_back({rows[i].loop, position, position});
    ++stage.runs.back().end;
    order.push_back(rows[i].index);
  }
  for (const int loop : stage.loops) loops[loop].reorder(orders[loop]);
  for (const Row row : rows) levels[row.node] = 0;
}

}  // namespace

std::vector<int> find_writers(const Dag& dag, const std::vector<Loop>& loops) {
  std::vector<int> writers(dag.size(), -1);
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    for (const NodeId id : loops[loop].rows) {
      std::fill_n(writers.begin() + id,
                  loops[loop].kind == Loop::Kind::block ? 1 + dag.graph().block(id).results : 1, loop);
    }
  }
  return writers;
}

std::vector<Stage> schedule(const Dag& dag, std::vector<Loop>& loops) {
  std::vector<Stage> stages = Components(find_sources(dag, loops, find_writers(dag, loops))).stages;
  std::stable_partition(stages.begin(), stages.end(),
                        [&](const Stage& stage) { return loops[stage.loops[0]].kind != Loop::Kind::term; });
  std::vector<int> levels(dag.size());
  for (Stage& stage : stages) {
    std::sort(stage.loops.begin(), stage.loops.end());
    if (stage.recurrent) {
      order_by_level(dag, loops, stage, levels);
    } else {
      stage.runs = {{stage.loops[0], 0, loops[stage.loops[0]].size}};
    }
  }
  return stages;
}

}  // namespace warpfrog::plan
