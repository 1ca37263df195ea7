#include "host/toolchain/cache.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "host/support/error.hpp"
#include "tests/toolchain/sandbox.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;
using std::chrono::hours;

constexpr uid_t nobody = 65534;

void age(const fs::path& path, hours by) { fs::last_write_time(path, fs::file_time_type::clock::now() - by); }

// Permissions do not bind root, so root becomes nobody for a while, and hands over the folder.
class Unprivileged {
 public:
  explicit Unprivileged(const fs::path& folder) {
    if (!was_root_) return;
    EXPECT_EQ(lchown(folder.c_str(), nobody, -1), 0);
    EXPECT_EQ(seteuid(nobody), 0);
  }
  ~Unprivileged() { EXPECT_TRUE(!was_root_ || seteuid(0) == 0); }

 private:
  bool was_root_ = geteuid() == 0;
};

class Cache : public Sandbox {
 protected:
  // Whether it had to be compiled.
  static bool misses(const toolchain::Recipe& recipe, std::size_t size = 100) {
    std::string code(recipe.source);
    code.resize(size, '.');
    bool compiled = false;
    const std::string found = toolchain::cached(recipe, ".so", [&] {
      compiled = true;
      return code;
    });
    EXPECT_TRUE(found == code);
    return compiled;
  }

  static bool misses(const std::string& source, std::size_t size = 100) {
    return misses(toolchain::Recipe{source}, size);
  }

  Path add(const std::string& source, std::size_t size = 100) {
    EXPECT_TRUE(misses(source, size));
    const std::vector<Path> all = entries();
    const auto found =
        std::ranges::find_if(all, [&](const Path& x) { return read_bytes(x).starts_with(source); });
    return all.at(found - all.begin());
  }

  static void expect_replaced(const std::string& source) {
    EXPECT_TRUE(misses(source));
    EXPECT_FALSE(misses(source));
  }
};

TEST_F(Cache, KeyCoversHeadersFlagsCompilerAndTarget) {
  const auto is_new = [](std::string_view text, const std::string& flag, const char* compiler,
                         const char* target) {
    const Header header{"kernels/a.hpp", text};
    return misses({"source", {&header, 1}, {&flag, 1}, compiler, target});
  };
  EXPECT_TRUE(is_new("text", "-O2", "NVRTC 13.0", "sm_90"));
  EXPECT_TRUE(is_new("edited", "-O2", "NVRTC 13.0", "sm_90"));
  EXPECT_TRUE(is_new("text", "-O1", "NVRTC 13.0", "sm_90"));
  EXPECT_TRUE(is_new("text", "-O2", "NVRTC 13.1", "sm_90"));
  EXPECT_TRUE(is_new("text", "-O2", "NVRTC 13.0", "sm_80"));
  EXPECT_FALSE(is_new("text", "-O2", "NVRTC 13.0", "sm_90"));
}

TEST_F(Cache, ReplacesDamagedEntries) {
  const Path entry = add("first");
  const std::string intact = read_bytes(entry), another = read_bytes(add("second"));
  for (const std::string& damaged : {intact.substr(0, 70), intact.substr(0, 10), std::string(),
                                     'x' + intact.substr(1), intact + "x", another}) {
    write_bytes(entry, damaged);
    expect_replaced("first");
    EXPECT_EQ(read_bytes(entry), intact);
  }
}

TEST_F(Cache, ReplacesWhatIsNotAPlainFile) {
  const Path entry = add("a"), elsewhere = home_ / "elsewhere";
  fs::rename(entry, elsewhere);
  fs::create_symlink(elsewhere, entry);
  expect_replaced("a");
  EXPECT_TRUE(fs::exists(elsewhere));

  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), 0600), 0);
  expect_replaced("a");

  fs::remove(entry);
  fs::create_directory(entry);
  expect_replaced("a");
}

TEST_F(Cache, IsPrivateWhateverTheUmask) {
  const mode_t usual = umask(0);
  const Path entry = add("a");
  umask(usual);
  EXPECT_EQ(fs::status(cache_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Cache, DistrustsWhatOthersCanWrite) {
  for (const Path& path : {add("a"), cache_}) {
    for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
      fs::permissions(path, others, fs::perm_options::add);
      expect_replaced("a");
    }
  }
}

TEST_F(Cache, DistrustsWhatOthersOwn) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  ASSERT_EQ(chown(add("a").c_str(), nobody, -1), 0);
  expect_replaced("a");

  ASSERT_EQ(chown(cache_.c_str(), nobody, -1), 0);
  expect_replaced("a");
  expect_replaced("b");
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(Cache, MayBeALinkToAnotherDisk) {
  fs::create_directories(home_ / "disk");
  fs::create_directory_symlink(home_ / "disk", cache_);
  expect_replaced("a");
  EXPECT_EQ(files_in(home_ / "disk").size(), 1);
}

TEST_F(Cache, AReadOnlyHomeStillServesWhatItHas) {
  const Unprivileged user(scratch_.path());
  add("old");
  fs::permissions(cache_, fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_FALSE(misses("old"));
  expect_replaced("new");
  EXPECT_EQ(entries().size(), 1);
  fs::permissions(cache_, fs::perms::owner_all);
}

TEST_F(Cache, AFailedWriteLeavesNothing) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1'000'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_TRUE(misses("a", 2'000'000));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_FALSE(misses("a", 2'000'000));
  EXPECT_TRUE(entries().empty());
}

TEST_F(Cache, UsesTheHomeFolderWithoutXdgAndNoFolderWithoutAHome) {
  set("XDG_CACHE_HOME", "relative");
  set("HOME", home_);
  EXPECT_EQ(toolchain::cache_folder(), home_ / ".cache/warpfrog");
  unsetenv("HOME");
  EXPECT_EQ(toolchain::cache_folder(), "");
  expect_replaced("with no home");
}

TEST_F(Cache, EvictsTheLeastRecentlyUsedEntriesAndNothingElse) {
  constexpr std::size_t size = 300'000;
  set("WARPFROG_CACHE_MB", "1");
  const Path oldest = add("oldest", size), middle = add("middle", size), newest = add("newest", size);
  write_bytes(cache_ / "notes.so", std::string(10 * size, 'x'));
  age(cache_ / "notes.so", hours(100));
  age(oldest, hours(3));
  age(middle, hours(2));
  age(newest, hours(1));
  EXPECT_FALSE(misses("oldest", size));
  add("another", size);
  EXPECT_FALSE(fs::exists(middle));
  EXPECT_EQ(entries().size(), 4);

  EXPECT_TRUE(misses("past the limit", 4 * size));
  EXPECT_EQ(entries().size(), 4);
}

TEST_F(Cache, AHitWritesNothing) {
  const Path entry = add("a");
  age(cache_, hours(1));
  const auto dates = [&] { return std::pair(fs::last_write_time(entry), fs::last_write_time(cache_)); };
  const auto before = dates();
  EXPECT_FALSE(misses("a"));
  EXPECT_TRUE(dates() == before);
}

TEST_F(Cache, TheLimitIsAWholeNumber) {
  set("WARPFROG_CACHE_MB", "0");
  expect_replaced("a");
  EXPECT_TRUE(entries().empty());
  for (const char* limit : {"-1", "2GB", "1.5", "99999999999999"}) {
    set("WARPFROG_CACHE_MB", limit);
    EXPECT_THROW(misses("a"), UserError) << limit;
  }
}

TEST_F(Cache, RunsThatEvictEachOtherGetTheirOwnCode) {
  set("WARPFROG_CACHE_MB", "1");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 50; ++i) misses(std::to_string(i * i % 7), 300'000);
    });
  }
  threads.clear();
  add("last", 300'000);
  EXPECT_LE(entries().size(), 3);
}

TEST_F(Cache, SweepsUpAfterKilledRunsButNotLiveOnes) {
  const Path dead = cache_ / ".warpfrog-aaaaaa", live = cache_ / ".warpfrog-bbbbbb";
  for (const Path& folder : {dead, live}) write_bytes(folder / "half an entry", "x");
  age(dead, hours(25));
  add("a");
  EXPECT_FALSE(fs::exists(dead));
  EXPECT_TRUE(fs::exists(live));
}

}  // namespace
}  // namespace warpfrog
