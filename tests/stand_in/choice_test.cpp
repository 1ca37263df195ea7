// What `auto` and `cuda` do with a card that is there, but that is slower, unusable or wrong.
#include "host/backends/choose.hpp"

#include "host/backends/cuda/driver.hpp"
#include "host/backends/kernel_check.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace warpfrog {
namespace {

// The stand-in's kernel is right for a precision of 1, and for no other.
Graph normal(double precision = 1) {
  Graph graph(2);
  const Graph::Scope scope(graph);
  graph.add_term(-0.5 * (square(Graph::input(0)) + Real::data(precision) * square(Graph::input(1))));
  return graph;
}

class FirstContact : public StandIn {
 protected:
  // The tests share one cache, which saves compiling the CPU's kernel for each. Its marks of checked kernels
  // go.
  FirstContact() {
    static const ScratchFolder home(scratch_.path().parent_path());
    set("XDG_CACHE_HOME", home.path());
    cache_ = home.path() / "warpfrog";
    for (const Path& entry : entries()) {
      if (entry.extension() == ".checked") std::filesystem::remove(entry);
    }
  }

  static Placement long_run(std::string_view device, const Graph& graph = normal(1 + 1e-12)) {
    return choose_backend(graph, nuts_sampler(), device, 65536, {.transitions = 1e5});
  }

  static void expect_cpu(const Placement& placement, const std::string& reason) {
    EXPECT_EQ(placement.device, "cpu");
    EXPECT_TRUE(says(placement.advice, reason));
  }
};

TEST_F(FirstContact, AutoTakesACardThatIsFaster) {
  const Placement placement = long_run("auto");
  EXPECT_EQ(placement.device, "cuda");
  EXPECT_EQ(placement.advice, "");
}

TEST_F(FirstContact, AutoIsSilentWithoutACard) {
  set("STAND_IN_CARDS", "0");
  const Placement placement = long_run("auto");
  EXPECT_EQ(placement.device, "cpu");
  EXPECT_EQ(placement.advice, "");
}

TEST_F(FirstContact, AutoSaysWhyItPassedOverACard) {
  expect_cpu(choose_backend(normal(2), nuts_sampler(), "auto", 8), "before a GPU could start");
  expect_cpu(choose_backend(normal(2), nuts_sampler(), "auto", 1, {.transitions = 1e8}),
             "and the Stand-in H100 about");
  set("STAND_IN_FAULT", "stack");
  expect_cpu(long_run("auto"), "400 KiB a thread come to 103.1 GiB");
  set("STAND_IN_FAULT", "start");
  expect_cpu(long_run("auto"), "CUDA error 803");
}

TEST_F(FirstContact, WithoutNvrtcAutoSaysWhatToInstallAndCudaFails) {
  set("WARPFROG_CUDA_PATH", scratch_.path());
  expect_cpu(long_run("auto"), "pip install \"warpfrog[cuda13]\"");
  EXPECT_THROW(long_run("cuda"), NoGpu);
  set("CXX", "no-such-compiler");
  const std::string error = error_of([] { long_run("auto"); });
  EXPECT_TRUE(says(error, "NVRTC"));
  EXPECT_TRUE(says(error, "no-such-compiler"));
}

TEST_F(FirstContact, AWrongKernelIsNeverPlaced) {
  for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THROW(long_run("cuda", normal(1.001)), WrongKernel);
  expect_cpu(long_run("auto", normal(1.001)), "the GPU's kernel is wrong");
}

// The two densities differ only in their data, and so have one kernel.
TEST_F(FirstContact, AKernelIsCheckedOnceForEachKindOfCard) {
  long_run("cuda");
  EXPECT_NO_THROW(long_run("cuda", normal(2)));
  set("STAND_IN_ARCHITECTURE", "80");
  EXPECT_THROW(long_run("cuda", normal(2)), WrongKernel);
}

}  // namespace
}  // namespace warpfrog
