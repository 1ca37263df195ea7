#include "host/cli/progress_bar.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "host/services/request.hpp"

namespace warpfrog::cli {
namespace {

void replace_line(const std::string& text) {
  static const bool is_terminal = [] {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
  }();
  if (is_terminal) std::fputs(("\r\x1B[K" + text).c_str(), stderr);
}

}  // namespace

void clear_progress() { replace_line(""); }

ProgressBar::~ProgressBar() {
  if (phase_) clear_progress();
}

void ProgressBar::show(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (phase_ == progress.phase && now - last_shown_ < std::chrono::milliseconds(100)) return;
  phase_ = progress.phase;
  last_shown_ = now;
  replace_line(progress_line(progress));
}

}  // namespace warpfrog::cli
