// Outputs that were computed on a card, and that the host has not yet read.
#include "host/inference/chains/kept_draws.hpp"
#include "host/inference/draws/outputs.hpp"
#include "tests/backends/devices.hpp"
#include "tests/backends/test_models.hpp"

namespace warpfrog {
namespace {

using CardOutputs = OnDevice;
RUN_ON_EACH_DEVICE(CardOutputs);

TEST_P(CardOutputs, KeepTheirDeviceUntilTheyAreRead) {
  constexpr std::size_t chains = 3;
  const Model model = load_test_model("predictive");
  const std::size_t dimension = model.dimension();
  const std::vector<double> points(chains * dimension, 0.25);
  std::optional<DrawTable> on_card;
  std::vector<double> expected;
  {
    const Outputs outputs(model, model.output_variables(), *device_, 1);
    Tasks tasks(*device_);
    DrawBuffer draws(tasks, {chains, dimension});
    draws.reserve(1);
    draws.upload({.positions = points});
    expected = outputs.compute(DrawTable::of_rows(points, chains, 1), {}).by_row();
    on_card = outputs.compute_on_card({draws.rows(), 1, tasks}, {});
  }
  const std::weak_ptr<Gpu> device = device_;
  device_.reset();
  ASSERT_FALSE(device.expired());
  EXPECT_EQ(on_card.value().by_row(), expected);
  EXPECT_TRUE(device.expired());
}

}  // namespace
}  // namespace warpfrog
