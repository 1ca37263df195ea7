#include "models/stan/syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfrog::stan {
namespace {

constexpr std::size_t max_name_length = 1000;

// Longer spellings come first. The old `<-` is two tokens, since `a<-1` is a comparison in an expression.
constexpr std::string_view long_symbols[] = {
    "%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=", "&&", "||"};
constexpr std::string_view short_symbols = "{}()[]<>,;|?:!-+^'*/%\\=~";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text()) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      const Place first = at_;
      const Token::Form form = scan();
      tokens.push_back({form, text_.substr(first, at_ - first), first});
    }
    tokens.push_back({Token::Form::end, "", tokens.empty() ? 0 : tokens.back().end()});
    return tokens;
  }

 private:
  char peek(Place ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool sees(std::string_view spelling) const { return text_.substr(at_).starts_with(spelling); }

  void skip_blanks() {
    while (at_ < text_.size()) {
      if (peek() == '#' || sees("//")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (sees("/*")) {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == text_.npos) source_.fail(at_, "this comment is never closed");
        at_ = close + 2;
      } else if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
        ++at_;
      } else {
        return;
      }
    }
  }

  Token::Form scan() {
    if (is_letter(peek())) return scan_word();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return scan_number();
    return peek() == '"' ? scan_string() : scan_symbol();
  }

  Token::Form scan_word() {
    const Place first = at_;
    while (continues_word(peek())) ++at_;
    if (at_ - first > max_name_length) {
      source_.fail(first, fmt::format("a name may have at most {} characters", max_name_length));
    }
    return Token::Form::word;
  }

  void skip_digits() {
    while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) ++at_;
  }

  Token::Form scan_number() {
    const Place first = at_;
    skip_digits();
    const Place whole_end = at_;
    if (peek() == '.') {
      ++at_;
      skip_digits();
    }
    const Place exponent = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(exponent))) {
      at_ += exponent;
      skip_digits();
    }
    if (peek() == 'i' && !continues_word(peek(1))) source_.fail(first, "complex numbers are not supported");
    return at_ == whole_end ? Token::Form::integer : Token::Form::real;
  }

  Token::Form scan_string() {
    const std::size_t close = text_.find_first_of("\"\n", at_ + 1);
    if (close == text_.npos || text_[close] != '"')
      source_.fail(at_, "this string is not closed on its line");
    at_ = close + 1;
    return Token::Form::string;
  }

  Token::Form scan_symbol() {
    const auto* symbol = std::ranges::find_if(long_symbols, [&](std::string_view s) { return sees(s); });
    if (symbol != std::end(long_symbols)) {
      at_ += symbol->size();
    } else if (short_symbols.find(peek()) != short_symbols.npos) {
      ++at_;
    } else if (peek() > ' ' && peek() <= '~') {
      source_.fail(at_, fmt::format("unexpected character '{}'", peek()));
    } else {
      source_.fail(at_,
                   fmt::format("unexpected byte 0x{:02X}: outside comments and strings a program is ASCII",
                               static_cast<unsigned char>(peek())));
    }
    return Token::Form::symbol;
  }

  const Source& source_;
  std::string_view text_;
  Place at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(const Source& source) { return Lexer(source).run(); }

}  // namespace warpfrog::stan
