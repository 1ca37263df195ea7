#include "host/formats/text/text_file.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "host/support/available_memory.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string adopt(utf8proc_uint8_t* allocated) {
  if (!allocated) throw std::bad_alloc();
  std::string text(reinterpret_cast<const char*>(allocated));
  std::free(allocated);
  return text;
}

// The length of the character that starts `text`, or 0 where that is not UTF-8.
std::size_t character_length(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return std::max<utf8proc_ssize_t>(0, utf8proc_iterate(bytes_of(text), std::ssize(text), &code_point));
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), file_(std::fopen(path.c_str(), "rb")) {
  if (!file_) throw UserError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  refill();
  if (buffer_.starts_with("\xEF\xBB\xBF")) buffer_.erase(0, 3);
}

TextFile::TextFile(std::string name, std::string text) : name_(std::move(name)), buffer_(std::move(text)) {}

void TextFile::refill() {
  constexpr std::size_t block = 1 << 16;
  constexpr std::size_t blocks_between_checks = 32;
  position_ = 0;
  if (!file_) return buffer_.clear();
  if (++blocks_ % blocks_between_checks == 0) check_memory();
  buffer_.resize(block);
  buffer_.resize(std::fread(buffer_.data(), 1, block, file_.get()));
  if (std::ferror(file_.get()))
    throw UserError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  if (buffer_.find('\0') != std::string::npos) {
    throw UserError(fmt::format(
        "{} is not UTF-8 text. If it is a workbook, an archive or UTF-16, save it as plain text in UTF-8",
        name_));
  }
}

// The numbers read so far will be copied at least once, so as much memory again must still be free.
void TextFile::check_memory() {
  const AvailableMemory memory = available_memory();
  if (!resident_) resident_ = memory.resident;
  const double taken = memory.resident - *resident_;
  if (taken <= memory.bytes) return;
  fail(fmt::format(
      "the file is too large for the memory: it has taken {} so far, which must be copied, and {} leaves {}",
      bytes_text(taken), memory.bound, bytes_text(memory.bytes)));
}

void TextFile::fail(std::string_view cause, std::size_t line) const {
  throw UserError(fmt::format("{}, line {}: {}", name_, line ? line : line_, cause));
}

std::string TextFile::upcoming() const {
  const std::string_view rest = std::string_view(buffer_).substr(position_);
  if (rest.empty()) return "the end of the file";
  const std::string_view on_line = rest.substr(0, rest.find_first_of("\r\n"));
  return on_line.empty() ? "the end of the line" : excerpt(on_line);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return value;
  // The number is out of range. One that is too small rounds to zero, and one that is too large is refused.
  value = std::strtod(std::string(text).c_str(), nullptr);
  return std::isinf(value) ? std::nullopt : std::optional(value);
}

std::optional<double> parse_logical(std::string_view text) {
  const std::string lower = lower_case(text);
  if (lower == "true") return 1;
  if (lower == "false") return 0;
  return std::nullopt;
}

std::string excerpt(std::string_view text, std::size_t longest) {
  return fmt::format("\"{}{}\"", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string listed(const std::vector<std::string>& texts) {
  constexpr std::size_t most = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(texts.size(), most); ++i)
    list += (i > 0 ? ", " : "") + excerpt(texts[i]);
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (;;) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      return text;
    }
  }
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool is_utf8(std::string_view text) {
  while (const std::size_t length = text.empty() ? 0 : character_length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string composed(const std::string& text) { return adopt(utf8proc_NFC(bytes_of(text))); }
std::string folded(const std::string& text) {
  return is_utf8(text) ? adopt(utf8proc_NFKC_Casefold(bytes_of(text))) : text;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const bool is_safe = length > 0 && !std::iscntrl(static_cast<unsigned char>(text.front()));
    shown += is_safe ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

}  // namespace warpfrog
