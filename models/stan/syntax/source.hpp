// A program's text with its #include lines expanded, and messages that point into it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfrog::stan {

// An offset into the expanded text.
using Place = std::uint32_t;

class Source {
 public:
  Source(std::string text, const std::filesystem::path& name,
         std::span<const std::filesystem::path> include_paths);

  const std::string& text() const { return text_; }

  // Formats a place as "model.stan:3:14".
  std::string position(Place place) const;
  // Formats the position and cause, then the line with a caret, then the files that included it.
  std::string describe(Place place, std::string_view cause) const;
  [[noreturn]] void fail(Place place, std::string_view cause) const;

 private:
  struct Spot {
    int file = -1;
    std::size_t offset = 0;
  };

  struct File {
    std::filesystem::path name;
    std::string text;
    Spot included_at;
  };

  struct Piece {
    Place start;
    Spot spot;
  };

  void expand(File file, std::span<const std::filesystem::path> include_paths);
  void include(Spot at, const std::string& name, std::span<const std::filesystem::path> include_paths);
  void append(Spot from, std::size_t end);
  Spot locate(Place place) const;
  std::string position(Spot spot) const;
  std::string describe(Spot spot, std::string_view cause) const;

  std::string text_;
  std::vector<File> files_;
  std::vector<Piece> pieces_;
};

std::string read_program(const std::filesystem::path& path);

// "; did you mean 'x'?", or nothing if no candidate is close.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace warpfrog::stan
