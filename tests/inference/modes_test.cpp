// The optimisers, on densities that are written out here.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "host/inference/modes/curvature.hpp"
#include "host/inference/modes/profile.hpp"
#include "host/inference/modes/search.hpp"

namespace warpfrog::modes {
namespace {

// `density(x, gradient)` gives the log density, and adds to a gradient of zeros.
template <class Density>
Objective::Evaluate batched(std::size_t dimension, Density density) {
  return [=](const double* points, std::size_t count) {
    Densities densities{{}, std::vector<double>(count * dimension)};
    for (std::size_t k = 0; k < count; ++k)
      densities.log_densities.push_back(density(points + k * dimension, &densities.gradients[k * dimension]));
    return densities;
  };
}

// Adds a normal density of `x[i]` around `slope * x[parent] + offset`.
double add_normal(const double* x, double* gradient, int i, int parent, double slope, double offset,
                  double sd) {
  const double z = (x[i] - slope * x[parent] - offset) / sd;
  gradient[i] -= z / sd;
  gradient[parent] += slope * z / sd;
  return -z * z / 2 - std::log(std::sqrt(2 * std::numbers::pi) * sd);
}

double valley(const double* x, double* gradient) {
  const double across = x[1] - x[0] * x[0];
  gradient[0] = 2 * (1 - x[0]) + 400 * x[0] * across;
  gradient[1] = -200 * across;
  return -std::pow(1 - x[0], 2) - 100 * across * across;
}

TEST(Climb, FollowsACurvedValleyWithOrWithoutAGradient) {
  for (const Objective::Evaluate& evaluate :
       {batched(2, valley), with_differences(batched(2, valley), 2, 2)}) {
    Objective objective(2, evaluate);
    const std::vector<Location> starts = {{{-1.2, 1}, {1, 1}}, {{3, -4}, {1e-3, 10}}, {{0.5, 7}, {0, 1}}};
    const std::vector<Climb> climbs = climb(objective, starts, {.tolerance = 1e-10});
    for (const int k : {0, 1}) {
      EXPECT_NE(climbs[k].end, Climb::End::unfinished);
      EXPECT_NEAR(climbs[k].top.point[0], 1, 1e-3);
    }
    EXPECT_EQ(climbs[2].top.point[0], 0.5);
    EXPECT_NEAR(climbs[2].top.point[1], 0.25, 1e-5);
    EXPECT_LT(objective.evaluations(), 250);
  }
}

TEST(Climb, TellsAnUnboundedDensityAndAnInvalidStart) {
  Objective objective(1, batched(1, [](const double* x, double* gradient) {
                        gradient[0] = 1;
                        return x[0] < 0 ? NAN : x[0];
                      }));
  const std::vector<Climb> climbs = climb(objective, {{{1}, {1}}, {{-1}, {1}}});
  EXPECT_EQ(climbs[0].end, Climb::End::unfinished);
  EXPECT_EQ(climbs[1].end, Climb::End::invalid);
}

// Both the exact determinant and its estimate, whose error is about half the root of the dimension.
TEST(Weigh, FindsTheMassOfACorrelatedNormalOfAnyScale) {
  for (const int dimension : {10, 400}) {
    Objective objective(dimension, batched(dimension, [=](const double* x, double* gradient) {
                          double sum = 0;
                          for (int i = 0; i < dimension; i += 2) {
                            const double sd = std::pow(10.0, i % 10 / 2 - 3);
                            sum += add_normal(x, gradient, i, i, 0, 0, sd) +
                                   add_normal(x, gradient, i + 1, i, 1, 0, sd / 5);
                          }
                          return sum;
                        }));
    const Weight weight = weigh(objective, {Point(dimension), Point(dimension, 1)});
    EXPECT_TRUE(weight.is_peak);
    EXPECT_NEAR(weight.log_mass, 0, dimension == 10 ? 1e-6 : 2 * std::sqrt(dimension));
  }
}

TEST(Profile, GivesTheMassInAFunnelsNeck) {
  Objective objective(6, batched(6, [](const double* x, double* gradient) {
                        double sum = add_normal(x, gradient, 0, 0, 0, 0, 2);
                        for (int i = 1; i < 6; ++i) {
                          sum += add_normal(x, gradient, i, i, 0, 1, std::exp(x[0]));
                          gradient[0] += std::pow((x[i] - 1) * std::exp(-x[0]), 2) - 1;
                        }
                        return sum;
                      }));
  const std::vector<Slice> slices =
      profile(objective, {Point(6), Point(6, 1)}, 0, {6, 4, 2, 0, -2, -4, -6, -8, -10});
  ASSERT_EQ(slices.size(), 9);
  EXPECT_NEAR(slices[6].mass_beyond, 0.00135, 0.0001);
}

// Evenly spaced bumps, whose heights have no pattern for a search to follow.
TEST(Search, IsNotSettledByABudgetThatCannotCoverTheModes) {
  const auto search = [](double frequency) {
    Objective objective(1, batched(1, [=](const double* x, double* gradient) {
                          const double u = frequency * x[0],
                                       height =
                                           60 + 30 * std::sin(std::round(u / std::numbers::pi / 2) * 1e3);
                          gradient[0] = -height * frequency * std::sin(u) - x[0] / 4;
                          return height * (1 + std::cos(u)) - x[0] * x[0] / 8;
                        }));
    return search_modes(objective,
                        {.chains = {{{0.001}, {0.1 / frequency}}}, .axes = {Axis::bounded}, .budget = 20000});
  };
  EXPECT_TRUE(search(2).is_settled);
  EXPECT_FALSE(search(2000).is_settled);
}

}  // namespace
}  // namespace warpfrog::modes
