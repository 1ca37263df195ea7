#include <gtest/gtest.h>

#include <random>

#include "host/inference/chains/setup.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using Numbers = std::vector<double>;

double label(std::size_t column, std::size_t chain, std::size_t draw) {
  return static_cast<double>(1'000'000 * column + 10'000 * chain + draw);
}

Numbers labels_in(const DrawBox& box, std::size_t thin = 1) {
  Numbers labels;
  for (std::size_t column = box.columns.first; column < box.columns.end(); ++column) {
    for (std::size_t chain = box.chains.first; chain < box.chains.end(); ++chain) {
      for (std::size_t i = 0; i < box.draws.count; ++i)
        labels.push_back(label(column, chain, box.draws.first + i * thin));
    }
  }
  return labels;
}

DrawTable labelled(const DrawBox& box) { return {labels_in(box), box.chains.count, box.draws.count}; }

// `table` should hold `labels_in(all, thin)`.
void expect_labels(const DrawTable& table, const DrawBox& all, std::size_t thin = 1) {
  const DrawTable expected(labels_in(all, thin), all.chains.count, all.draws.count);
  ASSERT_EQ(table.size(), expected.size());
  std::mt19937 random(1);
  const auto range = [&](std::size_t size) {
    const std::size_t first = random() % size;
    return IndexRange{first, 1 + random() % (size - first)};
  };
  for (int trial = 0; trial < 30; ++trial) {
    const DrawBox box{range(table.width()), range(table.chains()), range(table.draws())};
    ASSERT_EQ(table.part(box).by_column(), expected.part(box).by_column());
    ASSERT_EQ(table.part(box).by_row(), expected.part(box).by_row());
  }
  Numbers blocks, parts(table.size());
  table.for_each_dense_block(2 * table.rows(), [&](std::size_t first, const DrawsView& block) {
    EXPECT_EQ(first * table.rows(), blocks.size());
    blocks.insert(blocks.end(), block.data, block.data + block.variables * table.rows());
  });
  EXPECT_EQ(blocks, labels_in(all, thin));
  const DrawStrides strides = all.by_column();
  table.for_each_part([&](const DrawBox& box, const double* rows) {
    copy_box(box, rows, box.by_row(), &parts[strides.at(0, box.chains.first, box.draws.first)], strides);
  });
  EXPECT_EQ(parts, labels_in(all, thin));
}

TEST(DrawTables, PartsAndJoinsKeepEveryNumberInPlace) {
  const DrawBox all{{0, 7}, {0, 5}, {0, 37}};
  const DrawTable table = labelled(all);
  EXPECT_EQ(table.row(38), labels_in({{0, 7}, {1, 1}, {1, 1}}));
  expect_labels(DrawTable::of_rows(table.by_row(), 5, 37), all);
  expect_labels(table.thinned(3, 4), {{0, 7}, {0, 5}, {3, 9}}, 4);
  expect_labels(table.select({false, false, true, true, true, false, false}), {{2, 3}, {0, 5}, {0, 37}});
  expect_labels(
      DrawTable::join_columns({table.columns(0, 2), table.columns(2, 0), table.columns(2, 5)}, 5, 37), all);
  const DrawTable joined =
      DrawTable::join_chains({labelled({{0, 7}, {0, 2}, {0, 37}}), labelled({{0, 7}, {2, 3}, {0, 37}})});
  expect_labels(joined, all);
  expect_labels(joined.read_ahead(), all);
  EXPECT_EQ(joined, table);
  EXPECT_NE(table.columns(0, 1), table.columns(1, 1));
}

// Three reals and two integers.
History labelled_history(std::size_t first, std::size_t draws) {
  History history{.chains = 3, .dimension = 3, .integers_per_draw = 2};
  for (std::size_t draw = first; draw < first + draws; ++draw) {
    for (std::size_t chain = 0; chain < 3; ++chain) {
      for (const int column : {0, 1, 2}) history.positions.push_back(label(column, chain, draw));
      for (const int column : {3, 4})
        history.integers.push_back(static_cast<int>(label(column, chain, draw)));
      history.stats.push_back({.log_density = label(0, chain, draw)});
    }
  }
  return history;
}

TEST(SpilledHistory, HoldsLittleAndLosesNothing) {
  History history = labelled_history(0, 0);
  history.storage = {.most_held = 7000, .block = 6000, .folder = testing::TempDir()};
  for (std::size_t first = 0; first < 1500; first += 150) {
    history.append(labelled_history(first, 150));
    EXPECT_LE(history.positions.capacity() + history.integers.capacity(), 7000);
  }
  EXPECT_EQ(history.spilled, 1350);
  expect_labels(history.points(), {{0, 5}, {0, 3}, {0, 1500}});
  history.keep_last(1399);
  expect_labels(history.points(), {{0, 5}, {0, 3}, {101, 1399}});
  history.resize(500);
  history.append(labelled_history(601, 9));
  const History part = history.part(495, 10), expected = labelled_history(596, 10);
  EXPECT_EQ(part.positions, expected.positions);
  EXPECT_EQ(part.integers, expected.integers);
  EXPECT_EQ(part.log_density(9, 2), label(0, 2, 605));
  expect_labels(std::move(history).points(), {{0, 5}, {0, 3}, {101, 509}});
}

TEST(SpilledHistory, SaysWhyItCannotBeWritten) {
  try {
    const SpillFile file("/no/such/folder", 1, 1);
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_TRUE(mentions(error.what(), "/no/such/folder: No such file"));
  }
}

using SpilledRun = NeedsHostCompiler;
using FreeParameters = NeedsHostCompiler;

TEST_F(FreeParameters, AreNotHeldTwice) {
  SampleOptions options = on_cpu(4);
  options.draws = 5;
  options.keep = {"x", "copy"};
  const SampleResult result =
      run("parameters { real<lower=0> s; vector[20] x; } model { s ~ std_normal(); x ~ std_normal(); }"
          "generated quantities { vector[20] copy = x; }",
          options);
  EXPECT_EQ(result.values.columns(0, 20), result.values.columns(20, 20));
  EXPECT_EQ(result.values.columns(0, 20).view().value().data, result.positions.view().value().data + 1);
}

TEST_F(SpilledRun, IsJudgedAsOneInMemoryIs) {
  const Model model(Program::from_text("parameters { vector[5] x; } model { x ~ std_normal(); }"
                                       "generated quantities { real y = normal_rng(x[1], 1); }"),
                    {}, 1);
  for (const char* sampler : {"nuts", "slice"}) {
    SampleOptions options = on_cpu(12);
    options.sampler = sampler;
    const Placed placed = place(model, options, 1);
    const Outputs outputs(model, model.output_variables(), *cpu_device(), 1);
    const auto judged = [&](const DrawStorage& storage) {
      ChainSet chain_set = make_chain_set(model, options, placed);
      std::mt19937 random(1);
      Numbers starts(std::size_t{12} * 5);
      for (double& x : starts) x = std::normal_distribution()(random);
      chain_set.place(first_indexes(12), starts);
      chain_set.step_sizes.assign(12, 0.7);
      chain_set.kept.set_storage(storage);
      for (int launch = 0; launch < 4; ++launch) chain_set.sample(9, 1, {.max_depth = 4});
      SampleResult result;
      assess(chain_set.kept, outputs, options, result);
      Numbers numbers = result.values.by_column();
      for (const NamedSummary& each : result.summary)
        numbers.insert(numbers.end(), {each.summary.mean, each.summary.rhat, each.summary.ess_bulk});
      numbers.push_back(rough_ess(chain_set.kept, outputs.stage()));
      return numbers;
    };
    const Numbers held = judged({});
    EXPECT_EQ(judged({600, 900, testing::TempDir()}), held);
  }
}

}  // namespace
}  // namespace warpfrog
