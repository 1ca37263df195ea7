#include <gtest/gtest.h>

#include <Eigen/Core>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <random>
#include <thread>
#include <warpfrog/warpfrog.hpp>

namespace {

namespace wf = warpfrog;
using wf::Context, wf::Model, wf::Real, wf::Value;

std::vector<double> normals(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> numbers(count);
  for (double& x : numbers) x = normal(random);
  return numbers;
}

void expect_same_density(const Model& function, const Model& program, const std::string& device = "cpu") {
  ASSERT_EQ(function.dimension(), program.dimension());
  const std::vector points = {normals(program.dimension(), 1), normals(program.dimension(), 2)};
  const auto ours = wf::Density(function, device)(points), theirs = wf::Density(program, "cpu")(points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    ASSERT_TRUE(std::isfinite(theirs[i].log_density));
    const double tolerance = 1e-10 * std::abs(theirs[i].log_density);
    EXPECT_NEAR(ours[i].log_density, theirs[i].log_density, tolerance);
    for (int k = 0; k < program.dimension(); ++k)
      EXPECT_NEAR(ours[i].gradient[k], theirs[i].gradient[k], tolerance);
  }
}

template <class Work>
void expect_error(const std::string& part, Work work) {
  try {
    work();
    ADD_FAILURE() << "no error with: " << part;
  } catch (const wf::Error& error) {
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
  }
}

void expect_refusal(const std::string& part, const std::function<void(Context&)>& function) {
  expect_error(part, [&] { wf::sample(Model(function)); });
}

// The posterior of mu is normal(2, 0.5).
Model conjugate() {
  return Model([](Context& m) {
    const Real mu = m.parameter("mu");
    m.prior(mu, wf::normal(0, 1));
    for (const double y : {2.0, 3.5, 2.5}) m.observe("y", y, wf::normal(mu, 1));
    m.generate([&](wf::Generator& g) { g.output("next", g.draw(wf::normal(Value{mu, -mu}, 1))); });
    m.output("twice", 2 * mu);
  });
}

TEST(Function, HasTheDensityOfItsStanProgram) {
  Eigen::MatrixXd Y(3, 2);
  Y << 0.1, 0.9, -1, 0.3, 2, 1;
  const std::vector<int> group = {1, 0, 1}, counts = {3, 1, 4};
  const std::vector<double> t = {0.5, 1, 2};
  const Model function([&](Context& m) {
    const Real a = m.parameter("a", {.lower = 0, .upper = 1});
    const Real b = m.parameter("b", {.lower = a});
    const Value c = m.parameter("c", wf::vector(2), {.offset = a, .multiplier = b});
    const Value p = m.parameter("p", wf::simplex(3).array(2));
    const Value cuts = m.parameter("cuts", wf::ordered(3));
    const Value L = m.parameter("L", wf::cholesky_factor_corr(2));
    m.prior(b, wf::normal(c[0], 2).truncated(0, 100));
    m.prior(p, wf::dirichlet(Value{2, 3, 4}));
    m.prior(L, wf::lkj_corr_cholesky(2));
    m.observe("Y", Y, wf::multi_normal_cholesky(c, L));
    m.observe("n", counts, wf::poisson(exp(c[group] + Y * c)).truncated(1));
    m.observe("rank", 2.0, wf::ordered_logistic(p(1, 2), cuts));
    m.observe("t", t, wf::multi_normal(cuts, wf::add_diag(wf::gp_exp_quad_cov(t, a, b), 0.1)));
    m.add(wf::log_mix(a, wf::normal(c[1], 1).log_density(0.3), wf::cauchy(0, b).log_ccdf(1)));
    Real total = 0;
    for (int i = 0; i < 3; ++i) total += select(cuts[i] > 0, pow(cuts[i], 2), -cuts[i]) * group[i] / 2;
    m.add(-total - sum(exp(-p.row(0))) + wf::call("determinant", L).scalar() * L.column(0)[1]);
  });
  const Model program =
      Model::from_text(R"(
    data { array[3] vector[2] Y; matrix[3, 2] X; array[3] int group, n; array[3] real t; }
    parameters {
      real<lower=0, upper=1> a; real<lower=a> b; vector<offset=a, multiplier=b>[2] c;
      array[2] simplex[3] p; ordered[3] cuts; cholesky_factor_corr[2] L;
    }
    model {
      b ~ normal(c[1], 2) T[0, 100];
      p ~ dirichlet([2, 3, 4]');
      L ~ lkj_corr_cholesky(2);
      Y ~ multi_normal_cholesky(c, L);
      for (i in 1:3) n[i] ~ poisson(exp(c[group[i] + 1] + X[i] * c)) T[1, ];
      2 ~ ordered_logistic(p[2, 3], cuts);
      to_vector(t) ~ multi_normal(cuts, add_diag(gp_exp_quad_cov(t, a, b), 0.1));
      target += log_mix(a, normal_lpdf(0.3 | c[2], 1), cauchy_lccdf(1 | 0, b));
      for (i in 1:3) target += -(cuts[i] > 0 ? cuts[i]^2 : -cuts[i]) * group[i] / 2;
      target += -sum(exp(-p[1])) + determinant(L) * L[2, 1];
    })",
                       {.values = {{"Y", Y}, {"X", Y}, {"group", group}, {"n", counts}, {"t", t}}});
  expect_same_density(function, program);

  const std::vector<double> point = normals(function.dimension(), 3);
  const wf::Values values = function.constrain(point);
  EXPECT_EQ(values.at("p").sizes(), (std::vector{2, 3}));
  EXPECT_EQ(values.at("L")(1, 0).value(), program.constrain(point).at("L")(1, 0).value());
  const std::vector<double> back = function.unconstrain(values);
  for (std::size_t k = 0; k < point.size(); ++k) EXPECT_NEAR(back[k], point[k], 1e-9);
}

// As literals, the zeros and ones would give nearly every row code of its own, which no compiler would
// finish.
TEST(Function, TakesLongStatementsAndLoopsOverIndicators) {
  constexpr int N = 12000, K = 16;
  const std::vector<double> y = normals(N, 1), noise = normals(N * K, 2);
  Eigen::MatrixXd X(N, K);
  for (int i = 0; i < N * K; ++i) X.data()[i] = noise[i] > 0;
  const Model vectorised([&](Context& m) {
    const Value beta = m.parameter("beta", wf::vector(K));
    const wf::Distribution rows = wf::logistic(X * beta, 1);
    m.observe("y", y, rows);
    m.output("total", rows.log_density(y));
  });
  const Model looped([&](Context& m) {
    const Value beta = m.parameter("beta", wf::vector(K));
    for (int i = 0; i < N; ++i) {
      Real mu = 0;
      for (int k = 0; k < K; ++k) mu += beta[k] * X(i, k);
      m.observe("y", y[i], wf::logistic(mu, 1));
    }
  });
  expect_same_density(looped, vectorised);
  const wf::Fit fit = wf::sample(
      vectorised, {.device = "cpu", .chains = 2, .warmup = 0, .draws = 2, .seed = 1, .max_depth = 1});
  EXPECT_NEAR(fit.draws("total")[3] / fit.sample_stat("lp")[3], 1, 1e-12);
}

TEST(Function, RunsOnTheDevice) { expect_same_density(conjugate(), conjugate(), "emulated"); }

TEST(Function, IsSampledByEverySampler) {
  for (const char* sampler : {"nuts", "chees", "hmc", "metropolis", "slice"}) {
    const wf::Fit fit =
        wf::sample(conjugate(), {.sampler = sampler, .device = "cpu", .ess = 4000, .seed = 1});
    EXPECT_TRUE(fit.converged()) << sampler;
    const wf::Summary mu = fit.summary("mu"), next = fit.summary("next[2]");
    EXPECT_NEAR(mu.mean, 2, 4 * mu.mcse_mean) << sampler;
    EXPECT_NEAR(mu.sd, 0.5, 4 * mu.mcse_sd) << sampler;
    EXPECT_NEAR(next.mean, -2, 4 * next.mcse_mean) << sampler;
    EXPECT_NEAR(next.sd, std::sqrt(1.25), 4 * next.mcse_sd) << sampler;
    EXPECT_EQ(fit.draws("twice").back(), 2 * fit.draws("mu").back());
  }
}

TEST(Function, SumsLabelsOutOfLoo) {
  const std::vector<double> y = {-2.1, -1.2, -0.3, 0.2, 0.9, 1.4, 2.2, 2.9};
  const auto mixture = [&](bool has_labels) {
    return Model([&y, has_labels](Context& m) {
      const Value z = m.parameter("z", wf::integers(has_labels ? 8 : 0), {.lower = 0, .upper = 1});
      const Real shift = m.parameter("shift");
      const Value mu = {shift - 1, shift + 1};
      m.prior(shift, wf::normal(0, 1));
      m.prior(z, wf::bernoulli(0.3));
      if (has_labels) return m.observe("y", y, wf::normal(mu[z], 1));
      for (const double x : y)
        m.observe("y", x,
                  log_mix(0.7, wf::normal(mu[0], 1).log_density(x), wf::normal(mu[1], 1).log_density(x)));
    });
  };
  const wf::Options options{.device = "cpu", .ess = 4000, .seed = 1};
  const wf::Loo labelled = wf::sample(mixture(true), options).loo(),
                summed = wf::sample(mixture(false), options).loo();
  EXPECT_EQ(labelled.names, summed.names);
  EXPECT_NEAR(labelled.elpd_loo.value, summed.elpd_loo.value, 4 * std::hypot(labelled.mcse, summed.mcse));
}

TEST(Fit, IsSavedAndLoaded) {
  const wf::Fit fit = wf::sample(conjugate(), {.device = "cpu", .chains = 4, .draws = 500, .seed = 7});
  fit.save("conjugate.nc");
  fit.save("bare.nc", {.log_likelihood = false});
  const wf::Fit loaded = wf::Fit::load("conjugate.nc");
  EXPECT_EQ(loaded.draws("next"), fit.draws("next"));
  EXPECT_EQ(loaded.draws("next").size(), 2U * 4 * 500);
  EXPECT_EQ(loaded.table(), fit.table());
  EXPECT_EQ(loaded.seed(), 7U);
  EXPECT_EQ(loaded.loo().pointwise_elpd_loo, fit.loo().pointwise_elpd_loo);
  EXPECT_EQ(loaded.diagnose("mu").autocorrelations.front(), 1);
  // Without y[1] the posterior is normal(2, sqrt(1/3)), and y[1] is 2.
  EXPECT_NEAR(fit.loo().pointwise_elpd_loo[0], -0.5 * std::log(2 * M_PI * 4 / 3), 4 * fit.loo().mcse);
  EXPECT_EQ(wf::compare({{"a", fit}, {"b", loaded}}).models[1].difference.value, 0);
  std::filesystem::last_write_time("conjugate.nc",
                                   std::filesystem::last_write_time("bare.nc") + std::chrono::seconds(1));
  expect_error("has changed", [&] { loaded.loo(); });
  expect_error("log_likelihood", [] { wf::Fit::load("bare.nc").loo(); });
  expect_error("count from 1", [&] { fit.summary("next[0]"); });
  expect_error("name one", [&] { fit.summary("next"); });
  expect_error("cannot write", [&] { fit.save("no/such/folder.nc"); });
}

TEST(Function, MayNotChangeUnderItsFit) {
  double y = 1, scale = 1;
  const Model model([&](Context& m) { m.observe("y", y, wf::normal(m.parameter("mu"), scale)); });
  const wf::Fit fit = wf::sample(model, {.device = "cpu", .seed = 1});
  scale = 5;
  expect_error("has changed since this fit", [&] { fit.loo(); });
  y = 100;
  expect_error("y has changed", [&] { wf::sample(model); });
}

TEST(Fit, HeedsStartsProgressStopsAndThreads) {
  const Model model = conjugate();
  const auto run = [&](wf::Options options) {
    options.device = "cpu";
    options.seed = 1;
    return wf::sample(model, options);
  };
  const wf::Fit stuck =
      run({.chains = 2, .warmup = 0, .draws = 4, .init = {{"mu", {5.0, 9.0}}}, .step_size = 1e-9});
  EXPECT_NEAR(stuck.draws("mu").back(), 9, 1e-3);
  EXPECT_FALSE(stuck.converged());
  EXPECT_THROW(run({.progress = [](const wf::Progress&) { throw std::range_error("mine"); }}),
               std::range_error);
  std::stop_source stop;
  const auto stop_in_sampling = [&](const wf::Progress& progress) {
    if (progress.phase == wf::Progress::Phase::sampling) stop.request_stop();
  };
  EXPECT_FALSE(run({.progress = stop_in_sampling, .stop = stop.get_token()}).converged());
  std::vector<double> beside;
  std::thread other([&] { beside = run({}).draws("mu"); });
  const std::vector<double> here = run({}).draws("mu");
  other.join();
  EXPECT_EQ(here, beside);
}

TEST(Options, AreThoseOfTheCommandAndAreNamedAsFields) {
  const Model model = conjugate();
  const wf::Fit fit =
      wf::sample(model, {.device = "cpu", .draws = 50, .seed = 1, .target_accept = 0.9, .step_size = 0.5});
  EXPECT_EQ(fit.notes().at(0), "`target_accept` has no effect, since `step_size` fixes the step");
  expect_error("`max_depth` must be between 1 and 30", [&] { wf::sample(model, {.max_depth = 99}); });
  EXPECT_EQ(wf::sample(model, {.device = "cpu", .draws = 9, .others = {{"chains", 3}}}).chains(), 3U);
  expect_error("no option", [&] { wf::sample(model, {.others = {{"chain", 3}}}); });
  expect_error("needs a Stan program", [&] { wf::run("prior", {{"model", model}}); });
}

TEST(Commands, AllRunOnModelsAndFitsInMemory) {
  const Model coin = Model::from_text(
      "data { int N; array[N] int y; } parameters { real<lower=0, upper=1> p; } model { y ~ bernoulli(p); }",
      {.values = {{"y", std::vector{1, 1, 0}}}});
  const wf::Fit fit = wf::sample(coin, {.device = "cpu", .draws = 200, .seed = 1});
  const wf::Fit longer = wf::resume(fit, {{"draws", 300}});
  EXPECT_EQ(longer.draws("p"), wf::sample(coin, {.device = "cpu", .draws = 300, .seed = 1}).draws("p"));
  longer.save("longer.nc");
  EXPECT_EQ(wf::run("summary", {{"fit", "longer.nc"}}).number("/summary/p/mean"), longer.summary("p").mean);
  EXPECT_EQ(wf::run("loo", {{"fit", fit}}).numbers("/pointwise/pareto_k"), fit.loo().pareto_k);
  EXPECT_NEAR(wf::run("grid", {{"model", coin}}).number("/summary/p/mean"), 0.6, 1e-3);
  const wf::Result at_half = wf::run("density", {{"model", coin}, {"values", wf::Values{{"p", 0.5}}}});
  EXPECT_NEAR(at_half.number("/points/0/log_likelihood"), 3 * std::log(0.5), 1e-12);
  EXPECT_EQ(wf::run("predict", {{"fit", longer}, {"interval", 0.5}}).number("/interval"), 0.5);
  EXPECT_EQ(wf::run("prior", {{"model", coin}, {"draws", 100}}).number("/draws"), 100);
  for (const char* command : {"diagnose", "check", "report"})
    EXPECT_FALSE(wf::run(command, {{"fit", fit}, {"threads", 1}}).table.empty());
  wf::run("export", {{"fit", fit}, {"output", "coin.csv"}});
  EXPECT_EQ(wf::Fit::load("coin.csv").draws("p"), fit.draws("p"));
  expect_error("`output` is required", [&] { wf::run("export", {{"fit", fit}}); });
  expect_error("no number at /nothing", [&] { at_half.number("/nothing"); });
}

TEST(Function, IsRefusedWithItsLineAndCause) {
  const auto product = [](Context& m) { m.add(m.parameter("v", wf::vector(2)) * Value{1, 2}); };
  expect_refusal(
      "test.cpp:" + std::to_string(__LINE__ - 2) + ": multiply: no overload takes (vector, vector)", product);
  expect_refusal("index 2 is out of range: the size is 2",
                 [](Context& m) { m.parameter("v", wf::vector(2))[2]; });
  expect_refusal("did you mean 'softmax'", [](Context&) { wf::call("sofmax", Value{1, 2}); });
  expect_refusal("another variable has this name", [](Context& m) { m.output("x", m.parameter("x")); });
  expect_refusal("a name has letters", [](Context& m) { m.parameter("a/b"); });
  expect_refusal("takes no bounds", [](Context& m) { m.parameter("p", wf::simplex(2), {.lower = 0}); });
  expect_refusal("use `select`", [](Context& m) { m.parameter("x").value(); });
  expect_refusal("cannot depend on a parameter",
                 [](Context& m) { m.observe("y", m.parameter("x"), wf::normal(0, 1)); });
  expect_refusal("is 1.5, but must be a whole number",
                 [](Context& m) { m.observe("y", 1.5, wf::poisson(1)); });
  expect_refusal("only the Generator", [](Context& m) { m.generate([&](wf::Generator&) { m.add(1); }); });
  expect_refusal("never both", [](Context& m) {
    const Real x = m.parameter("x");
    m.require(x > 1 && x < 0, "never both");
  });
  int calls = 0;
  expect_refusal("in every call", [&](Context& m) { m.parameter("v", wf::vector(++calls)); });
  std::optional<Real> kept;
  expect_refusal("only during the call",
                 [&](Context& m) { m.add(kept.value_or(m.parameter("x"))), kept = m.parameter("y"); });
  expect_error("only during the call", [&] { return *kept + 1; });
  expect_error("model.stan:1", [] { Model::from_text("parameters { real x }"); });
  expect_error("there is no sampler", [] { wf::sample(conjugate(), {.sampler = "gibbs"}); });
}

}  // namespace
