// Runs a loop compiled for the widest vectors that this processor has. `target_clones` would do the same, but
// Clang cannot apply it to templates, and GCC 14 crashes on them.
#pragma once

namespace warpfrog::diagnostics {

// Each of these copies the loop's closure, so that no store can alias its captures.
#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx512f")]] void run_with_avx512(const Loop& given) {
  const Loop loop = given;
  loop();
}

template <class Loop>
[[gnu::flatten, gnu::target("avx2")]] void run_with_avx2(const Loop& given) {
  const Loop loop = given;
  loop();
}
#endif

template <class Loop>
void with_widest_vectors(const Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return run_with_avx512(loop);
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace warpfrog::diagnostics
