#include "host/toolchain/toolchain.hpp"

#include <gtest/gtest.h>
#include <link.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <thread>

#include "host/toolchain/cache.hpp"
#include "host/toolchain/files.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

const std::string answer_source = "extern \"C\" int answer() { return 42; }";

int answer(const std::string& source = answer_source) {
  return compile_for_host(source).function<int()>("answer")();
}

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

// Each test has an empty cache, in a folder whose name a shell or a linker option would misread.
class Toolchain : public NeedsHostCompiler {
 protected:
  Toolchain() { set("XDG_CACHE_HOME", home_); }

  ~Toolchain() override {
    for (const auto& [name, value] : saved_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void set(const char* name, const std::string& value) {
    const char* old = std::getenv(name);
    saved_.emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  // A compiler that leaves one byte in a file each time it runs.
  void count_compiles(const std::string& comment = "") {
    const fs::path script = home_ / "my compiler";
    toolchain::write_bytes(script, "#!/bin/sh\necho >> \"$0.runs\"\nexec c++ \"$@\"\n" + comment);
    fs::permissions(script, fs::perms::owner_all);
    set("CXX", script);
  }

  size_t compiles() const { return toolchain::read_bytes(home_ / "my compiler.runs").size(); }

  std::vector<fs::path> entries() const { return {fs::directory_iterator(home_ / "warpfrog"), {}}; }

  toolchain::ScratchFolder scratch_{fs::temp_directory_path()};
  fs::path home_ = scratch_.path() / "it's a \"cache\", $HOME";
  std::map<std::string, std::optional<std::string>> saved_;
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

TEST_F(Toolchain, KeyCoversHeadersFlagsAndTarget) {
  const auto path_of = [](std::string_view header_text, const std::string& flag, const std::string& target) {
    const Header header{"kernels/a.hpp", header_text};
    const toolchain::Recipe recipe{"source", {&header, 1}, {&flag, 1}, "compiler", target};
    return toolchain::cached(recipe, ".bin", [](const fs::path&) { return "code"; }).path;
  };
  const fs::path path = path_of("text", "-O2", "sm_90");
  EXPECT_EQ(path_of("text", "-O2", "sm_90"), path);
  EXPECT_NE(path_of("edited", "-O2", "sm_90"), path);
  EXPECT_NE(path_of("text", "-O1", "sm_90"), path);
  EXPECT_NE(path_of("text", "-O2", "sm_80"), path);
}

TEST_F(Toolchain, FindsOnlyTheHeadersThatAreIncluded) {
  const std::vector<Header> headers = included_headers("#include \"kernels/team.hpp\"\n");
  ASSERT_EQ(headers.size(), 2);
  EXPECT_EQ(headers[0].name, "kernels/team.hpp");
  EXPECT_EQ(headers[1].name, "kernels/portable.hpp");
}

TEST_F(Toolchain, ReplacesDamagedEntries) {
  answer();
  const fs::path entry = entries().at(0);
  const std::string intact = toolchain::read_bytes(entry);
  std::string flipped = intact;
  flipped[0] ^= 1;
  for (const std::string& damaged : {intact.substr(0, intact.size() / 2), std::string(), flipped}) {
    toolchain::write_bytes(entry, damaged);
    EXPECT_EQ(answer(), 42);
    EXPECT_NE(toolchain::read_bytes(entry), damaged);
  }
}

TEST_F(Toolchain, ConcurrentCompilesLeaveOneEntry) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread([] { EXPECT_EQ(answer(), 42); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(Toolchain, FallsBackToAPrivateFolder) {
  toolchain::write_bytes(home_, "a file where the folder should be");
  EXPECT_EQ(answer(), 42);
  EXPECT_EQ(fs::status(toolchain::cache_folder()).permissions(), fs::perms::owner_all);
}

TEST_F(Toolchain, UsesTheHomeFolderWithoutXdg) {
  set("XDG_CACHE_HOME", "");
  set("HOME", home_);
  EXPECT_EQ(toolchain::cache_folder(), home_ / ".cache/warpfrog");
}

TEST_F(Toolchain, CompilerMayHaveArguments) {
  set("CXX", "c++ -DANSWER=7");
  EXPECT_EQ(answer("extern \"C\" int answer() { return ANSWER; }"), 7);
}

TEST_F(Toolchain, MissingCompilerSaysWhatToInstall) {
  set("CXX", "no-such-compiler");
  const std::string error = error_of([] { answer(); });
  EXPECT_NE(error.find("'no-such-compiler'"), std::string::npos) << error;
  EXPECT_NE(error.find("Install g++"), std::string::npos) << error;
}

TEST_F(Toolchain, FailedCompileShowsItsLogAndCachesNothing) {
  const std::string error = error_of([] { answer("int x = undeclared_name;"); });
  EXPECT_NE(error.find("undeclared_name"), std::string::npos) << error;
  EXPECT_TRUE(entries().empty());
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
