// Reads text files with line numbers, parses numbers, and quotes text for messages.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/support/wording.hpp"

namespace warpfrog {

// Streams UTF-8 text, without its byte order mark. A file is never held whole, as text takes several times
// the memory of its numbers.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  // Text that is already in memory. `name` stands for it in messages.
  TextFile(std::string name, std::string text);

  const std::string& name() const { return name_; }
  std::size_t line() const { return line_; }

  // Both give '\0' at the end.
  char peek() const { return buffer_[position_]; }
  char take() {
    const char c = peek();
    if (c == '\0') return c;
    if (++position_ == buffer_.size()) refill();
    line_ += c == '\n' || (c == '\r' && peek() != '\n');
    return c;
  }

  // Throws a UserError that names the file and the line, by default the current one.
  [[noreturn]] void fail(std::string_view cause, std::size_t line = 0) const;

  // Describes the text that comes next, for a message.
  std::string upcoming() const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void refill();
  void check_memory();

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t blocks_ = 0;
  std::optional<double> resident_;  // the process's memory when it was first checked
};

// A decimal number, or `inf`, `infinity` or `nan` in any case, with an optional sign.
std::optional<double> parse_number(std::string_view text);

// TRUE and FALSE, in any case, as 1 and 0.
std::optional<double> parse_logical(std::string_view text);

// Quotes the text, and cuts it to a length that suits a message.
std::string excerpt(std::string_view text, std::size_t longest = 40);

// Lists the first few texts as excerpts, and counts the rest.
std::string listed(const std::vector<std::string>& texts);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);

// `composed` gives Unicode's NFC form of UTF-8 text. `folded` also removes differences of case and of the
// width of letters, and returns text that is not UTF-8 unchanged.
std::string composed(const std::string& text);
std::string folded(const std::string& text);

// Control characters and bytes that are not UTF-8 become '?', so the text is safe in a terminal and in JSON.
std::string printable(std::string_view text);

}  // namespace warpfrog
