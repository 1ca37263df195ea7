#include "host/toolchain/toolchain.hpp"

#include <gtest/gtest.h>
#include <link.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
#include <thread>

#include "host/toolchain/headers.hpp"
#include "tests/toolchain/sandbox.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

const std::string answer_source = "extern \"C\" int answer() { return 42; }";

int answer(const std::string& source = answer_source) {
  return compile_for_host(source).function<int()>("answer")();
}

class Toolchain : public Sandbox {
 protected:
  void set_compiler(const std::string& script) {
    write_bytes(compiler_, "#!/bin/sh\n" + script);
    fs::permissions(compiler_, fs::perms::owner_all);
    set("CXX", compiler_);
  }

  // A compiler that leaves one byte in a file each time it runs.
  void count_compiles(const std::string& comment = "") {
    set_compiler("echo >> \"$0.runs\"\nexec c++ \"$@\"\n" + comment);
  }

  size_t compiles() const { return read_bytes(home_ / "my compiler.runs").size(); }

  // It says why, and leaves nothing behind.
  void expect_failure(const std::string& words, const std::string& source = answer_source) {
    EXPECT_TRUE(says(error_of([&] { answer(source); }), words));
    EXPECT_TRUE(entries().empty());
    EXPECT_TRUE(files_in(temporary_).empty());
  }

  Path compiler_ = home_ / "my compiler";
};

TEST_F(Toolchain, HostCodeUsesEmbeddedHeadersAndKeepsNaNs) {
  const HostModule module = compile_for_host(R"(
      #include "kernels/math/elementary.hpp"
      extern "C" double softplus(double x) { return warpfrog::math::log1p_exp(x); }
      extern "C" bool differs_from_itself(double x) { return x != x; })");
  EXPECT_DOUBLE_EQ(module.function<double(double)>("softplus")(0.5), std::log1p(std::exp(0.5)));
  EXPECT_TRUE(module.function<bool(double)>("differs_from_itself")(NAN));
  EXPECT_THROW(module.function<void()>("absent"), std::runtime_error);
}

TEST_F(Toolchain, ModulesDoNotShareConstantsOfTheSameName) {
  const auto with_constant = [](const std::string& value) {
    return compile_for_host("namespace model { inline int table[] = {" + value +
                            "}; } extern \"C\" int at(int i) { return model::table[i]; }");
  };
  const HostModule first = with_constant("1, 2");
  const HostModule second = with_constant("3, 4");
  EXPECT_EQ(first.function<int(int)>("at")(1), 2);
  EXPECT_EQ(second.function<int(int)>("at")(1), 4);
}

TEST_F(Toolchain, CompilesAgainOnlyForNewSourceOrANewCompiler) {
  count_compiles();
  EXPECT_EQ(answer(), 42);
  EXPECT_EQ(answer(), 42);
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(answer("extern \"C\" int answer() { return 43; }"), 43);
  EXPECT_EQ(compiles(), 2);
  count_compiles("# upgraded");
  EXPECT_EQ(answer(), 42);
  EXPECT_EQ(compiles(), 3);
}

TEST_F(Toolchain, FindsOnlyTheHeadersThatAreIncluded) {
  const std::vector<Header> headers = included_headers("#include \"kernels/team.hpp\"\n");
  ASSERT_EQ(headers.size(), 2);
  EXPECT_EQ(headers[0].name, "kernels/team.hpp");
  EXPECT_EQ(headers[1].name, "kernels/portable.hpp");
}

// So a cache may be mounted noexec, and an entry may go or be damaged under a run.
TEST_F(Toolchain, CodeRunsFromMemory) {
  answer();
  const HostModule module = compile_for_host(answer_source);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) EXPECT_FALSE(says(line, scratch_.path())) << line;
  fs::resize_file(entries().at(0), 0);
  EXPECT_EQ(module.function<int()>("answer")(), 42);
}

TEST_F(Toolchain, ModulesHoldNoDescriptors) {
  answer();
  const std::size_t before = files_in("/proc/self/fd").size();
  const HostModule module = compile_for_host(answer_source);
  EXPECT_EQ(files_in("/proc/self/fd").size(), before);
}

TEST_F(Toolchain, ConcurrentCompilesLeaveOneEntry) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread([] { EXPECT_EQ(answer(), 42); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(Toolchain, NeedsNeitherACacheNorTheTemporaryFolderThatIsNamed) {
  write_bytes(home_, "a file where the folder should be");
  fs::remove(temporary_);
  EXPECT_EQ(answer(), 42);
}

TEST_F(Toolchain, SweepsUpAfterKilledCompilations) {
  const Path dead = temporary_ / "warpfrog-compile-aaaaaa", other = temporary_ / "warpfrog-compile-notes";
  for (const Path& folder : {dead, other}) {
    write_bytes(folder / "kernel.cpp", "");
    fs::last_write_time(folder, fs::file_time_type::clock::now() - std::chrono::hours(25));
  }
  answer();
  EXPECT_EQ(files_in(temporary_), std::vector{other});
}

TEST_F(Toolchain, CompilerMayHaveArgumentsInQuotes) {
  set("CXX", "c++ '-DANSWER=SIX + 1' -DSIX=\"2 * 3\"");
  EXPECT_EQ(answer("extern \"C\" int answer() { return ANSWER; }"), 7);
}

TEST_F(Toolchain, CompilesWhereChildrenAreNotWaitedFor) {
  const auto handler = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(answer(), 42);
  std::signal(SIGCHLD, handler);
}

TEST_F(Toolchain, MissingCompilerSaysWhatToInstall) {
  set("CXX", "no-such-compiler");
  expect_failure("'no-such-compiler'");
  expect_failure("Install g++");
}

TEST_F(Toolchain, FailedCompileSaysWhyAndLeavesNothing) {
  expect_failure("undeclared_name", "int x = undeclared_name;");
  set_compiler("exit 3");
  expect_failure("exited with status 3");
  set_compiler("echo half > \"$3\"; echo > \"$TMPDIR/litter\"; kill -9 $$");
  expect_failure("ended by signal 9");
  set_compiler("exit 0");
  expect_failure("wrote no library");
  set_compiler("echo nonsense > \"$3\"");
  expect_failure("cannot load a compiled kernel");
  write_bytes(compiler_, "#!/no/such/shell");
  expect_failure("cannot be run");
}

// Or else a toolkit that is not on the loader's path could compile nothing.
TEST_F(Toolchain, NvrtcsBuiltinsAreLoadedBeforeItNeedsThem) {
  SKIP_FOR(why_no_nvrtc(90));
  const auto is_builtins = [](dl_phdr_info* library, size_t, void*) -> int {
    return std::string_view(library->dlpi_name).find("libnvrtc-builtins") != std::string_view::npos;
  };
  EXPECT_EQ(dl_iterate_phdr(is_builtins, nullptr), 1);
}

TEST_F(Toolchain, NvrtcMakesOneCubinForEachArchitecture) {
  SKIP_FOR(why_no_nvrtc(90));
  const std::string source = R"(
      #include "kernels/math/elementary.hpp"
      #include "kernels/team.hpp"
      extern "C" __global__ void softplus(double* x) { *x = warpfrog::math::log1p_exp(*x); })";
  const std::string cubin = compile_to_cubin(source, 90);
  EXPECT_EQ(cubin.substr(1, 3), "ELF");
  EXPECT_EQ(compile_to_cubin(source, 90), cubin);
  EXPECT_NE(compile_to_cubin(source, 80), cubin);
  EXPECT_EQ(entries().size(), 2);

  const std::string error = error_of([] { compile_to_cubin("__device__ int x = undeclared_name;", 90); });
  EXPECT_NE(error.find("undeclared_name"), std::string::npos) << error;
  EXPECT_NE(why_no_nvrtc(10).find("sm_10"), std::string::npos);
}

}  // namespace
}  // namespace warpfrog
