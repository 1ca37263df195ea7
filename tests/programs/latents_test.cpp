// The map of the latents, on random programs, with sites that are fitted to arbitrary points.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "models/graph/latents/map.hpp"
#include "tests/programs/reference.hpp"

namespace warpfrog::programs {
namespace {

// The differences take two evaluations for each input.
constexpr int most_inputs = 60;

Point random_point(std::size_t size, double radius, Random& random) {
  Point point(size);
  for (double& x : point) x = random.between(-radius, radius);
  return point;
}

struct Converted {
  Point to_model, from_model;
  double log_jacobian;
};

Converted convert(const latents::MappedModel& mapped, const Point& point) {
  const Point all = evaluate(mapped.conversions, point, false).outputs;
  const auto middle = all.begin() + std::ssize(point);
  return {{all.begin(), middle}, {middle + 1, all.end()}, *middle};
}

double log_abs_determinant(std::vector<Point> rows) {
  double sum = 0;
  for (std::size_t k = 0; !rows.empty(); ++k) {
    const auto largest =
        std::ranges::max_element(rows, {}, [&](const Point& row) { return std::abs(row[k]); });
    const Point pivot = *largest;
    rows.erase(largest);
    sum += std::log(std::abs(pivot[k]));
    for (Point& row : rows) {
      for (std::size_t j = k + 1; j < row.size(); ++j) row[j] -= row[k] / pivot[k] * pivot[j];
    }
  }
  return sum;
}

double log_jacobian_by_differences(const latents::MappedModel& mapped, const Point& point) {
  constexpr double step = 1e-5;
  std::vector<Point> jacobian(point.size(), point);
  for (int i = 0; i < std::ssize(point); ++i) {
    Point above = point, below = point;
    above[i] += step;
    below[i] -= step;
    above = convert(mapped, above).to_model;
    below = convert(mapped, below).to_model;
    for (int j = 0; j < std::ssize(point); ++j) jacobian[j][i] = (above[j] - below[j]) / (2 * step);
  }
  return log_abs_determinant(std::move(jacobian));
}

// Returns whether the program had a map to check.
bool check_map(const std::string& rule, std::uint32_t seed) {
  Random random(seed);
  const RandomProgram program = generate(rule, random);
  SCOPED_TRACE(testing::Message() << rule << ", seed " << seed << '\n' << program.text);
  const Model model = program.bind(seed);
  const int size = model.dimension();
  if (size > most_inputs || program.has_offsets) return false;
  const Graph plain = model.trace_log_density(Graph::no_arrays);
  const auto choice = latents::choose_latents(plain, model.supports());
  if (!choice) return false;
  // With no budget, the factor is partly constant, and rows are loose.
  const double budget = random.below(3) == 0 ? 0 : 1e9;
  const auto map = latents::LatentMap::find(model.trace_log_density(Graph::no_arrays), *choice, budget);
  if (!map) return false;
  const Point cloud = random_point(std::size_t{8} * size, random.between(0.1, 0.7), random);
  const latents::MappedModel mapped = map->apply(map->fit(cloud));

  // Sites that are NaN make a map NaN everywhere, and warm-up drops it. It would not notice a few such
  // places.
  bool is_ever_finite = false;
  for (auto own = cloud.begin(); own != cloud.end(); own += size) {
    const Point u = convert(mapped, {own, own + size}).from_model;
    is_ever_finite |= std::ranges::all_of(u, [](double value) { return std::isfinite(value); });
  }
  if (!is_ever_finite) return false;

  const Point x = random_point(size, 1, random);
  const double log_density = evaluate(plain, x, false).total;
  if (!std::isfinite(log_density)) return false;
  const Point u = convert(mapped, x).from_model;
  const Converted back = convert(mapped, u);
  for (int i = 0; i < size; ++i) EXPECT_NEAR(back.to_model[i], x[i], 1e-6) << "input " << i;
  EXPECT_NEAR(back.log_jacobian, log_jacobian_by_differences(mapped, u), 1e-3);
  // So the posterior is the same, whatever the sites are.
  EXPECT_NEAR(evaluate(mapped.log_density, u, false).total, log_density + back.log_jacobian,
              1e-6 * (1 + std::abs(log_density)));
  return true;
}

int count_checked_maps(const std::string& rule, std::uint32_t seeds) {
  int count = 0;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) count += check_map(rule, seed);
  return count;
}

TEST(LatentMap, KeepsThePosteriorOfRandomHierarchies) {
  EXPECT_GT(count_checked_maps("hierarchy", 400), 200);
}

TEST(LatentMap, FindsNoHierarchyInAMixtureWithOrderedCentres) {
  const Model model(Program::from_text(R"(
    transformed data { vector[40] y = linspaced_vector(40, -3, 5); }
    parameters { ordered[2] centre; real<lower=0> sigma; }
    model {
      for (x in y) target += log_mix(0.4, normal_lpdf(x | centre[1], sigma), normal_lpdf(x | centre[2], sigma));
    })"),
                    {}, 1);
  EXPECT_FALSE(latents::choose_latents(model.trace_log_density(Graph::no_arrays), model.supports()));
}

TEST(LatentMap, KeepsThePosteriorOfAnyProgramThatItMatches) {
  EXPECT_GT(count_checked_maps("model", 600), 40);
}

}  // namespace
}  // namespace warpfrog::programs
