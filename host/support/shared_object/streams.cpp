// Debian builds HDF5's archives for programs, so they address the standard streams directly, which a shared
// library may not do. The linker's --wrap gives them these copies.
#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names
extern "C" {
extern std::FILE* __real_stdin;
extern std::FILE* __real_stdout;
extern std::FILE* __real_stderr;
std::FILE* __wrap_stdin = __real_stdin;
std::FILE* __wrap_stdout = __real_stdout;
std::FILE* __wrap_stderr = __real_stderr;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
