#include "host/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "host/formats/text/text_file.hpp"

namespace warpfrog::cli {
namespace {

constexpr std::array phase_names = {"compiling", "warm-up", "sampling", "summarising"};

void replace_line(const std::string& text) {
  static const bool is_terminal = [] {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
  }();
  if (is_terminal) std::fputs(("\r\x1B[K" + text).c_str(), stderr);
}

}  // namespace

std::string progress_line(const Progress& progress) {
  constexpr std::size_t width = 24;
  std::string line = fmt::format("{:9}", phase_names.at(static_cast<std::size_t>(progress.phase)));
  if (progress.expected > 0) {
    const std::string filled(std::min(width, width * progress.done / progress.expected), '#');
    line += fmt::format("[{:.<{}}] {}/{}", filled, width, progress.done, progress.expected);
  } else if (progress.done > 0) {
    line += std::to_string(progress.done);
  }
  if (progress.done > 0) line += " in each of " + counted(progress.chains, "chain");
  return line;
}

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
