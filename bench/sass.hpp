// Counts the memory instructions in a compiled GPU kernel, from nvdisasm's listing of it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <numeric>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace warpfrog::sass {

// A slow instruction names one of six scoreboards, and a later instruction that needs its result waits for
// that.
constexpr int scoreboards = 6;

struct Instruction {
  std::string operation;  // such as LDG, without its modifiers
  std::string target;     // the label that it branches to
  int scoreboard = 0;     // 7 for none
  unsigned waits = 0;     // a bit for each scoreboard

  bool is_far_load() const { return operation == "LDG" || operation == "LD"; }
};

// Returns nvdisasm's listing, with each instruction's encoding.
inline std::string disassemble(const std::string& cubin) {
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) throw std::runtime_error("cannot make a temporary file");
  const std::string path = fmt::format("/dev/fd/{}", fileno(file));
  std::fwrite(cubin.data(), 1, cubin.size(), file);
  std::fflush(file);
  std::string listing;
  std::FILE* const pipe = popen(("nvdisasm -c -hex " + path).c_str(), "r");  // NOLINT(cert-env33-c)
  for (int c = 0; pipe != nullptr && (c = std::fgetc(pipe)) != EOF;) listing += static_cast<char>(c);
  const bool has_failed = pipe == nullptr || pclose(pipe) != 0;
  std::fclose(file);
  if (has_failed) throw std::runtime_error("nvdisasm failed. It must be on PATH, and as new as NVRTC");
  return listing;
}

class Listing {
 public:
  // An instruction takes two lines, each of which ends with a 64-bit word of its encoding.
  explicit Listing(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line, second; std::getline(lines, line);) {
      if (line.starts_with(".L_")) labels_[line.substr(0, line.find(':'))] = code_.size();
      if (line.find("/* 0x") == std::string::npos || !std::getline(lines, second)) continue;
      code_.push_back(parse(line, std::stoull(second.substr(second.find("0x")), nullptr, 16)));
    }
  }

  std::ptrdiff_t count(const std::string& operation) const {
    return std::ranges::count(code_, operation, &Instruction::operation);
  }

  // For each innermost loop that reads global memory, the most such loads that it has in flight at once.
  std::vector<int> loads_in_flight() const {
    std::vector<int> peaks;
    std::size_t last_loop_end = 0;
    for (std::size_t end = 0; end < code_.size(); ++end) {
      const auto label = labels_.find(code_[end].target);
      if (code_[end].operation != "BRA" || label == labels_.end() || label->second > end) continue;
      if (label->second >= last_loop_end) {
        const int peak = peak_of(std::span(code_).subspan(label->second, end - label->second));
        if (peak > 0) peaks.push_back(peak);
      }
      last_loop_end = end;
    }
    return peaks;
  }

 private:
  // From Volta on, bits 46 to 48 of the second word are the scoreboard, and bits 52 to 57 are the waits.
  static Instruction parse(const std::string& line, std::uint64_t word) {
    std::istringstream words(line);
    std::string address, operation;
    words >> address >> operation;
    if (operation.starts_with('@')) words >> operation;
    const std::size_t label = line.find("`(");
    return {operation.substr(0, operation.find('.')),
            label == std::string::npos ? "" : line.substr(label + 2, line.find(')', label) - label - 2),
            static_cast<int>(word >> 46 & 7), static_cast<unsigned>(word >> 52 & 63)};
  }

  // It reads straight through any branches. A load with no scoreboard is covered by the next load that has
  // one.
  static int peak_of(std::span<const Instruction> loop) {
    std::array<int, scoreboards> pending{};
    int unnamed = 0, peak = 0;
    for (const Instruction& instruction : loop) {
      for (int k = 0; k < scoreboards; ++k) {
        if (instruction.waits >> k & 1) pending[k] = 0;
      }
      if (!instruction.is_far_load()) continue;
      ++unnamed;
      if (instruction.scoreboard < scoreboards) pending[instruction.scoreboard] += std::exchange(unnamed, 0);
      peak = std::max(peak, std::accumulate(pending.begin(), pending.end(), unnamed));
    }
    return peak;
  }

  std::vector<Instruction> code_;
  std::map<std::string, std::size_t> labels_;
};

}  // namespace warpfrog::sass
