#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "host/support/descriptor.hpp"
#include "host/support/files.hpp"
#include "host/support/stop.hpp"
#include "host/toolchain/cache.hpp"
#include "host/toolchain/eviction.hpp"
#include "host/toolchain/processor.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* advice = "Install g++ (`apt install g++`), or set CXX to a C++20 compiler";

// Any of `quotes` keeps separators inside a word.
Words split(std::string_view text, char separator, std::string_view quotes = "") {
  Words words(1);
  char open_quote = 0;
  for (const char letter : text) {
    if (letter == open_quote || (open_quote == 0 && quotes.find(letter) != std::string_view::npos)) {
      open_quote = open_quote == 0 ? letter : '\0';
    } else if (letter == separator && open_quote == 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

bool is_program(const fs::path& path) { return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path); }

// Empty if there is no such program.
fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? name : "";
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : split(folders ? folders : "/usr/bin:/bin", ':')) {
    if (fs::path path = fs::path(folder) / name; is_program(path)) return path;
  }
  return {};
}

// $CXX is one path, which may hold spaces, or else words such as "ccache g++". No shell reads it.
Words compiler_command() {
  const char* variable = std::getenv("CXX");
  const std::string name = variable ? variable : "";
  const Words command = is_program(name) ? Words{name} : split(name, ' ', "\"'");
  return command.empty() ? Words{"c++"} : command;
}

// Identifies the compiler by its file's path, size and date, which an upgrade changes. Asking for its version
// would cost a process on every cache hit.
std::string identity_of(const Words& command) {
  std::string identity;
  for (const std::string& word : command) {
    identity += word + '\n';
    if (const fs::path program = find_program(word); !program.empty()) {
      identity += fmt::format("{} {} {}\n", fs::canonical(program).string(), fs::file_size(program),
                              fs::last_write_time(program).time_since_epoch().count());
    }
  }
  return identity;
}

// Leaving out the C++ library and the start files makes linking several times faster.
const Words& flags() {
  static const Words flags = split(
      "-std=c++20 -O2 -march=native "
#ifdef __x86_64__
      "-mprefer-vector-width=512 "
#endif
      "-fno-math-errno -fno-trapping-math -ffp-contract=fast -fno-exceptions -fno-rtti -fno-stack-protector "
      "-fno-threadsafe-statics -fno-semantic-interposition -fvisibility-inlines-hidden -fPIC -w -pipe "
      "-shared -nostdlib -Wl,--no-undefined -lm -lc -lgcc",
      ' ');
  return flags;
}

// The list ends with a null pointer, as `exec` requires.
std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child is reaped only once no stop can signal it, since its number may then go to another process.
std::string failure_of(pid_t child) {
  siginfo_t end{};
  {
    const std::stop_callback on_stop(StopScope::token(), [child] { kill(-child, SIGTERM); });
    while (waitid(P_PID, child, &end, WEXITED | WNOWAIT) < 0 && errno == EINTR) continue;
  }
  waitpid(child, nullptr, 0);
  throw_if_stopped();
  // A process that ignores SIGCHLD is told no status, and then only the output can tell.
  if (end.si_status == 0) return {};
  if (end.si_code == CLD_EXITED) return fmt::format("it exited with status {}", end.si_status);
  return fmt::format("it was ended by signal {} ({}){}", end.si_status, strsignal(end.si_status),
                     end.si_status == SIGKILL ? ", perhaps for lack of memory" : "");
}

// Returns how the program failed, or nothing. Its temporary files go to `folder`, and are removed with it.
std::string run(Words command, const fs::path& folder, const Descriptor& log) {
  Words environment{"TMPDIR=" + folder.string()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("TMPDIR=")) environment.emplace_back(*entry);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.number(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
#if __GLIBC_PREREQ(2, 34)
  // Other files are closed, or the compiler would hold the caller's file locks, such as HDF5's.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
  // The compiler gets its own process group, so that a stop reaches every process that it starts.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (StopScope::token().stop_possible()) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fmt::format("it cannot be run ({})", std::strerror(error));
  return failure_of(child);
}

// Writes the sources to the first folder with room. The cache comes last, as a home is often slow or full.
std::unique_ptr<ScratchFolder> write_sources(const toolchain::Recipe& recipe) {
  constexpr std::string_view prefix = "warpfrog-compile-";
  std::string causes;
  for (const fs::path& parent : {absolute_path_in("TMPDIR"), fs::path("/tmp"), toolchain::cache_folder()}) {
    if (parent.empty()) continue;
    try {
      if (parent == toolchain::cache_folder()) fs::create_directories(parent);
      toolchain::remove_litter(parent, prefix);
      auto scratch = std::make_unique<ScratchFolder>(parent, prefix);
      const fs::path& folder = scratch->path();
      write_bytes(folder / "kernel.cpp", recipe.source);
      for (const Header& header : recipe.headers) write_bytes(folder / header.name, header.text);
      // Models use the same C++ names, and the loader would let one model's constants stand in for another's.
      write_bytes(folder / "exports", "{ global: *; local: _Z*; };");
      return scratch;
    } catch (const std::system_error& error) {
      causes += fmt::format("\n  {}", error.what());
    }
  }
  throw std::runtime_error("there is no room to compile the kernel. Set TMPDIR to a folder that has some" +
                           causes);
}

std::string compile(Words command, const toolchain::Recipe& recipe) {
  constexpr std::size_t longest_log = 4000;
  const auto scratch = write_sources(recipe);
  const fs::path& folder = scratch->path();
  const fs::path library = folder / "kernel.so";
  command.insert(command.end(), {folder / "kernel.cpp", "-o", library, "-I", folder, "-Xlinker",
                                 "--version-script=" + (folder / "exports").string()});
  command.insert(command.end(), recipe.flags.begin(), recipe.flags.end());
  // The log is kept in memory, so that an error about a full disk can still be written.
  const MemoryFile log;
  const std::string failure = run(command, folder, log);
  std::string code = read_bytes(library);
  if (failure.empty() && !code.empty()) return code;
  throw std::runtime_error(
      fmt::format("'{}' could not compile the kernel: {}. CXX names the C++20 compiler, and TMPDIR the "
                  "folder where it works\n{}",
                  command[0], failure.empty() ? "it wrote no library" : failure, log.read(longest_log)));
}

}  // namespace

std::string why_no_host_compiler() {
  const std::string name = compiler_command()[0];
  if (!find_program(name).empty()) return {};
  return fmt::format("cannot find the compiler '{}', which builds models for the CPU. {}", name, advice);
}

std::string describe_host_compiler() {
  constexpr std::size_t longest_line = 200;
  Words command = compiler_command();
  command.emplace_back("--version");
  const MemoryFile log;
  const std::string failure = run(command, "/tmp", log), text = log.read(longest_line);
  return fmt::format("{}: {}", find_program(command[0]).string(),
                     failure.empty() ? text.substr(0, text.find('\n')) : failure);
}

HostModule compile_for_host(std::string_view source) {
  if (const std::string reason = why_no_host_compiler(); !reason.empty()) throw std::runtime_error(reason);
  static const std::string machine = toolchain::machine_identity();
  const Words command = compiler_command();
  const std::vector<Header> headers = included_headers(source);
  const toolchain::Recipe recipe{source, headers, flags(), identity_of(command), machine};
  std::optional<HostModule> fresh;
  const std::string library = toolchain::cached(recipe, ".so", [&] {
    std::string code = compile(command, recipe);
    fresh.emplace(code);  // Code that does not load throws here, and so is not cached.
    return code;
  });
  return fresh ? *fresh : HostModule(library);
}

}  // namespace warpfrog
