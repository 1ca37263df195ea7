#include <cmath>
#include <numeric>

#include "host/analysis/summarize_files.hpp"
#include "tests/formats/scratch.hpp"

namespace warpfrog {
namespace {

std::vector<std::string> names_in(const Fit& fit) {
  std::vector<std::string> names;
  for (const NamedSummary& element : fit.run.summary) names.push_back(element.name);
  return names;
}

// Three warm-up iterations and four more, thinned by two.
std::string cmdstan_csv(const std::string& last_rows) {
  return "# method = sample (Default)\n#     num_samples = 4\n#     num_warmup = 3\n#     save_warmup = "
         "true\n"
         "#     thin = 2\n#         max_depth = 3\n"
         "lp__,treedepth__,divergent__,theta.1.2,t.2:1.3,chain\n-9,3,1,90,90,90\n-9,3,1,90,90,90\n"
         "# Adaptation terminated\n# Step size = 0.9\n" +
         last_rows + "# \n#  Elapsed Time: 0.1 seconds\n";
}

class DrawFiles : public WithFiles {
 protected:
  std::string refused(const std::string& text) {
    return refusal([&] { summarize_files({{file("d.csv", text)}}); });
  }
};

TEST_F(DrawFiles, JoinsCmdStanChainsWithoutTheirWarmup) {
  const Fit fit = summarize_files({{file("1.csv", cmdstan_csv("-1,3,0,1,5,7\n-2,2,1,2,5,7\n")),
                                    file("2.csv", cmdstan_csv("-3,2,0,3,6,8\n-4,2,0,4,6,8\n"))}});
  EXPECT_EQ(names_in(fit), (std::vector<std::string>{"theta[1,2]", "t[2].1[3]", "chain"}));
  EXPECT_EQ(fit.run.chains, 2);
  EXPECT_EQ(fit.run.values.by_column(), (Numbers{1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8}));
  EXPECT_EQ(fit.run.stats.lp, (Numbers{-1, -2, -3, -4}));
  EXPECT_EQ(fit.run.divergences, 1);
  EXPECT_EQ(fit.run.max_depth_hits, 1);
  EXPECT_FALSE(fit.run.verdict.converged);
}

TEST_F(DrawFiles, OrdersRowsByChainAndDraw) {
  const Fit fit = summarize_files({{file("d.csv",
                                         "\"\",\"L[1,2]\",a.b,.chain,.iteration,.draw\n"
                                         "1,4,NA,10,2,4\n2,1,0,9,1,1\n3,3,0,10,1,3\n4,2,0,9,2,2\n")}});
  EXPECT_EQ(names_in(fit), (std::vector<std::string>{"L[1,2]", "a.b"}));
  EXPECT_EQ(fit.run.values.column(0), (Numbers{1, 2, 3, 4}));
  EXPECT_TRUE(std::isnan(fit.run.summary[1].summary.mean));
}

TEST_F(DrawFiles, RefusesTruncatedAndForeignFiles) {
  EXPECT_TRUE(mentions(refused(cmdstan_csv("-1,3,0,1,5,7\n")), {"d.csv", "3 rows", "promise 4"}));
  EXPECT_TRUE(mentions(refused(cmdstan_csv("-1,3,0,1,5,7\n-2,2\n")), {"line 13", "cut short"}));
  EXPECT_TRUE(mentions(refused("# method = variational\nlp__,x\n0,1\n"), {"variational"}));
  EXPECT_TRUE(mentions(refused("chain,draw,x\n1,1,0\n1,2,0\n2,1,0\n"), {"chain \"2\" has 1"}));
  EXPECT_TRUE(mentions(refused("chain,draw,x\n1,1,0\n1,1,0\n"), {"line 3", "same chain and draw"}));
  EXPECT_TRUE(mentions(refused("chain,draw,x\n1,1,high\n"), {"line 2", "\"x\"", "\"high\""}));
  EXPECT_TRUE(mentions(refused("x,y\n1,2\n"), {"not a fit"}));
  EXPECT_TRUE(mentions(refused(""), {"not a fit"}));
  EXPECT_TRUE(mentions(refused("\x89HDF\r\n\x1A\n"), {"damaged"}));
}

TEST_F(DrawFiles, RefusesChainsThatDoNotBelongTogether) {
  const auto first = file("1.csv", "chain,draw,x\n1,1,0\n1,2,1\n");
  const auto with = [&](const std::string& text) {
    return refusal([&] { summarize_files({{first, file("2.csv", text)}}); });
  };
  EXPECT_TRUE(mentions(with("chain,draw,y\n1,1,0\n1,2,2\n"), {"different variables"}));
  EXPECT_TRUE(mentions(with("chain,draw,x\n1,1,0\n"), {"2 draws per chain"}));
  EXPECT_TRUE(mentions(with("chain,draw,x\n1,1,0\n1,2,1\n"), {"same draws"}));
}

TEST_F(DrawFiles, AFitComesBackAsItWasWritten) {
  const Model model(Program::from_text("parameters { matrix[2, 5] draw; vector[0] none; }"
                                       "generated quantities { int draw_dim_0 = 1; int k = 2; }"),
                    {}, 1);
  Fit fit{.labels = {{"draw", {{"a", "b"}, {}}}}};
  SampleResult& run = fit.run;
  // Enough that the writer needs several buffers, of which the last is not full.
  run.chains = 7;
  run.draws = 1001;
  run.superchains = 7;
  run.variables = model.output_variables();
  Numbers values(12 * run.chains * run.draws);
  std::iota(values.begin(), values.end(), 0);
  run.stats.diverging.resize(run.chains * run.draws);
  run.stats.diverging[5] = 1;
  run.verdict = {true, {"first", "second"}};
  values.back() = NAN;
  run.values = {values, run.chains, run.draws};
  run.positions = {Numbers(10 * run.chains * run.draws), run.chains, run.draws};
  const auto path = file("fit.nc", "");
  write_netcdf_fit(path, fit, model, {}, {});

  Fit read = read_netcdf_fit(path);
  ASSERT_EQ(read.run.variables.size(), 4);
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(read.run.variables[i].name, run.variables[i].name);
    EXPECT_EQ(read.run.variables[i].dims, run.variables[i].dims);
    EXPECT_EQ(read.run.variables[i].role, run.variables[i].role);
    EXPECT_EQ(read.run.variables[i].is_integer, i == 2);
  }
  Numbers found = read.run.values.by_column();
  EXPECT_TRUE(std::isnan(found.back()));
  found.back() = values.back() = 0;
  EXPECT_TRUE(found == values);
  EXPECT_EQ(read.labels["draw"], fit.labels["draw"]);
  EXPECT_EQ(read.run.stats.diverging, run.stats.diverging);
  EXPECT_EQ(read.run.superchains, 7);
  EXPECT_TRUE(read.has_verdict && read.run.verdict.converged);
  EXPECT_EQ(read.run.verdict.warnings, run.verdict.warnings);
}

}  // namespace
}  // namespace warpfrog
