#include "models/stan/syntax/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "host/support/error.hpp"

namespace warpfrog::stan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_program_bytes = std::size_t{16} << 20;
constexpr std::size_t max_files = 1000;
constexpr std::size_t excerpt_radius = 100;
constexpr std::string_view directive = "#include";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t after(std::string_view text, std::string_view end, std::size_t from) {
  std::size_t found = text.find(end, from);
  return found == text.npos ? text.size() : found + end.size();
}

// The next #include outside comments and strings.
std::size_t find_directive(std::string_view text, std::size_t at) {
  while ((at = text.find_first_of("#/\"", at)) != text.npos) {
    std::string_view rest = text.substr(at);
    if (rest.starts_with(directive) && rest.find_first_of(" \t\"<") == directive.size()) return at;
    if (rest[0] == '#' || rest.starts_with("//")) {
      at = after(text, "\n", at);
    } else if (rest.starts_with("/*")) {
      at = after(text, "*/", at + 2);
    } else {
      at = rest[0] == '"' ? after(text, "\"", at + 1) : at + 1;
    }
  }
  return at;
}

// Reads `name`, "name", 'name' or <name>, and moves `at` past it.
std::string read_file_name(std::string_view text, std::size_t& at) {
  at = std::min(text.find_first_not_of(" \t", at), text.size());
  const char open = at < text.size() ? text[at] : ' ';
  const bool quoted = open == '"' || open == '\'' || open == '<';
  const std::string ends = quoted ? std::string{open == '<' ? '>' : open, '\n'} : " \t\r\n";
  const std::size_t first = at + quoted;
  const std::size_t end = std::min(text.find_first_of(ends, first), text.size());
  at = std::min(end + quoted, text.size());
  return std::string(text.substr(first, end - first));
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

long line_number(std::string_view text, std::size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

// Counts the edits from one word to the other. A swap of neighbouring letters counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      row[j] = i + j;
      if (i == 0 || j == 0) continue;
      const bool differ = std::tolower(a[i - 1]) != std::tolower(b[j - 1]);
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + differ});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

Source::Source(std::string text, const fs::path& name, std::span<const fs::path> include_paths) {
  expand({name, std::move(text)}, include_paths);
}

void Source::expand(File file, std::span<const fs::path> include_paths) {
  if (file.text.starts_with(byte_order_mark)) file.text.erase(0, byte_order_mark.size());
  Spot rest{static_cast<int>(files_.size()), 0};
  files_.push_back(std::move(file));
  for (std::size_t at; (at = find_directive(files_[rest.file].text, rest.offset)) != std::string::npos;) {
    append(rest, at);
    rest.offset = at + directive.size();
    include({rest.file, at}, read_file_name(files_[rest.file].text, rest.offset), include_paths);
    text_ += '\n';
  }
  append(rest, files_[rest.file].text.size());
}

void Source::include(Spot at, const std::string& name, std::span<const fs::path> include_paths) {
  if (files_.size() > max_files) {
    throw UserError(describe(at, fmt::format("a program may include at most {} files", max_files)));
  }
  std::vector<fs::path> folders(include_paths.begin(), include_paths.end());
  folders.push_back(files_[at.file].name.parent_path());
  folders.push_back(files_[0].name.parent_path());
  for (const fs::path& folder : folders) {
    // RStan packages write "/chunk.stan" for a file under the include path.
    std::error_code ignored;
    fs::path path = folder / fs::path(name).relative_path();
    if (!fs::is_regular_file(path, ignored)) path = folder / name;
    if (!fs::is_regular_file(path, ignored)) continue;
    for (Spot outer = at; outer.file >= 0; outer = files_[outer.file].included_at) {
      if (fs::equivalent(files_[outer.file].name, path, ignored)) {
        throw UserError(describe(at, fmt::format("'{}' includes itself", name)));
      }
    }
    return expand({path, read_program(path), at}, include_paths);
  }
  throw UserError(
      describe(at, fmt::format("cannot find '{}' beside the program or on the include path", name)));
}

void Source::append(Spot from, std::size_t end) {
  pieces_.push_back({static_cast<Place>(text_.size()), from});
  text_.append(files_[from.file].text, from.offset, end - from.offset);
  if (text_.size() > max_program_bytes) {
    throw UserError(describe(
        max_program_bytes,
        fmt::format("a program may hold at most {} MiB, with what it includes", max_program_bytes >> 20)));
  }
}

Source::Spot Source::locate(Place place) const {
  const Piece& piece = *(std::ranges::upper_bound(pieces_, place, {}, &Piece::start) - 1);
  return {piece.spot.file, piece.spot.offset + place - piece.start};
}

std::string Source::position(Spot spot) const {
  std::string_view text = files_[spot.file].text;
  const std::size_t start = line_start(text, spot.offset);
  return fmt::format("{}:{}:{}", files_[spot.file].name.string(), line_number(text, spot.offset),
                     1 + std::ranges::count_if(text.substr(start, spot.offset - start), starts_character));
}

std::string Source::describe(Spot spot, std::string_view cause) const {
  std::string_view text = files_[spot.file].text;
  std::size_t first =
      std::max(line_start(text, spot.offset), spot.offset - std::min(spot.offset, excerpt_radius));
  std::size_t end =
      std::min({text.find_first_of("\r\n", spot.offset), text.size(), spot.offset + excerpt_radius});
  std::string excerpt(text.substr(first, end - first));
  std::ranges::replace_if(
      excerpt, [](unsigned char byte) { return byte < ' '; }, ' ');
  const long indent = std::ranges::count_if(text.substr(first, spot.offset - first), starts_character);

  const std::size_t headline = std::min(cause.find('\n'), cause.size());
  std::string message =
      fmt::format("{}: {}\n{:5} | {}\n      | {}^{}", position(spot), cause.substr(0, headline),
                  line_number(text, spot.offset), excerpt, std::string(indent, ' '), cause.substr(headline));
  for (Spot outer = files_[spot.file].included_at; outer.file >= 0; outer = files_[outer.file].included_at) {
    message += "\n  included from " + position(outer);
  }
  return message;
}

std::string Source::position(Place place) const { return position(locate(place)); }

std::string Source::describe(Place place, std::string_view cause) const {
  return describe(locate(place), cause);
}

void Source::fail(Place place, std::string_view cause) const { throw UserError(describe(place, cause)); }

std::string read_program(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  char buffer[1 << 14];
  while (text.size() <= max_program_bytes && file.read(buffer, sizeof buffer).gcount() > 0) {
    text.append(buffer, file.gcount());
  }
  if (!file.is_open() || file.bad()) {
    throw UserError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  return text;
}

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  std::string_view best;
  std::size_t limit = std::min<std::size_t>(name.size() / 3, 3) + 1;
  for (std::string_view candidate : candidates) {
    if (candidate.size() >= name.size() + limit || name.size() >= candidate.size() + limit) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < limit) {
      best = candidate;
      limit = distance;
    }
  }
  return best.empty() || best == name ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace warpfrog::stan
