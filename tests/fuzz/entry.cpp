// libFuzzer's entry points. It leaves words that start with two dashes to the program.
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <span>

#include "host/support/error.hpp"
#include "tests/fuzz/mutator.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" void __lsan_do_leak_check();
extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t capacity);

namespace {

const warpfrog::fuzz::Target* chosen = nullptr;
// libFuzzer's own limit is on wall time, which buys less on a busy machine.
long cpu_seconds = 600;
std::vector<std::string> dictionary;

void read_dictionary(const std::string& path) {
  std::ifstream file(path);
  for (std::string word; file >> std::quoted(word);) dictionary.push_back(word);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const std::string word : std::span(*words, *count)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--cpu-seconds=")) cpu_seconds = std::stol(value);
    if (word.starts_with("-dict=")) read_dictionary(value);
    for (const warpfrog::fuzz::Target& target : warpfrog::fuzz::targets) {
      if (word == "--target=" + std::string(target.name)) chosen = &target;
    }
  }
  if (chosen) return 0;
  std::fputs("Usage: fuzzer --target=NAME [--cpu-seconds=N] [libFuzzer's options] FOLDER|FILE...\n", stderr);
  std::exit(2);
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  if (!chosen->is_text || seed % 2 == 0) return LLVMFuzzerMutate(bytes, size, capacity);
  return warpfrog::fuzz::with_another_word({bytes, size}, dictionary, seed).copy(bytes, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (std::clock() / CLOCKS_PER_SEC >= cpu_seconds) {
    // The signal ends the run with its statistics, but without the check at exit.
    __lsan_do_leak_check();
    std::raise(SIGUSR1);
  }
  try {
    chosen->run({reinterpret_cast<const char*>(bytes), size});
  } catch (const warpfrog::UserError&) {
    return 0;
  }
  return 0;
}
