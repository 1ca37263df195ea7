#include "models/library/signature.hpp"

#include <cctype>
#include <stdexcept>
#include <string>

namespace warpfrog {
namespace {

class SignatureParser {
 public:
  explicit SignatureParser(std::string_view text) : text_(text) {}

  std::vector<Signature> signatures() {
    std::vector<Signature> result;
    do {
      skip_spaces();
      const std::size_t start = position_;
      result.push_back({pattern(), list(), text_.substr(start, position_ - start)});
    } while (accept(';'));
    if (position_ != text_.size()) fail();
    return result;
  }

 private:
  std::vector<Pattern> list() {
    std::vector<Pattern> result;
    expect('(');
    if (accept(')')) return result;
    do {
      result.push_back(pattern());
    } while (accept(','));
    expect(')');
    return result;
  }

  Pattern pattern() {
    const std::string_view name = word();
    if (name == "array") return array();
    if (name == "tuple") return tuple();
    if (name == "reals") return {Pattern::Form::reals};
    if (name == "ints") return {Pattern::Form::ints};
    if (name == "vectors") return {Pattern::Form::vectors};
    if (name == "T") return {Pattern::Form::generic};
    for (const Kind kind : {Kind::integer, Kind::real, Kind::vector, Kind::row_vector, Kind::matrix}) {
      if (name == to_string(Type{kind})) return {Pattern::Form::exact, {kind}};
    }
    fail();
  }

  Pattern array() {
    int rank = 1;
    expect('[');
    while (accept(',')) ++rank;
    expect(']');
    Pattern result = pattern();
    result.type.array_rank = rank;
    return result;
  }

  Pattern tuple() {
    Pattern result{Pattern::Form::exact, {Kind::tuple}};
    for (const Pattern& member : list()) result.type.members.push_back(member.type);
    return result;
  }

  std::string_view word() {
    skip_spaces();
    const std::size_t start = position_;
    while (std::isalpha(next()) != 0 || next() == '_') ++position_;
    return text_.substr(start, position_ - start);
  }

  bool accept(char symbol) {
    skip_spaces();
    if (next() != symbol) return false;
    ++position_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail();
  }

  void skip_spaces() {
    while (next() == ' ') ++position_;
  }

  char next() const { return position_ < text_.size() ? text_[position_] : '\0'; }
  [[noreturn]] void fail() const { throw std::logic_error("malformed signature: " + std::string(text_)); }

  std::string_view text_;
  std::size_t position_ = 0;
};

// Widens `bound`, the type that T stands for, so that `argument` fits.
bool bind_generic(std::optional<Type>& bound, int array_rank, Type argument) {
  argument.array_rank -= array_rank;
  if (argument.array_rank < 0) return false;
  if (!bound || promotes(*bound, argument)) bound = argument;
  return promotes(argument, *bound);
}

bool accepts(const Pattern& pattern, const Type& argument, std::optional<Type>& generic) {
  const int rank = argument.array_rank;
  switch (pattern.form) {
    case Pattern::Form::exact: return promotes(argument, pattern.type);
    case Pattern::Form::reals:
      return argument.kind != Kind::tuple && argument.kind != Kind::matrix &&
             rank + own_rank(argument.kind) <= 1;
    case Pattern::Form::ints: return argument.kind == Kind::integer && rank <= 1;
    case Pattern::Form::vectors: return own_rank(argument.kind) == 1 && rank <= 1;
    case Pattern::Form::generic: return bind_generic(generic, pattern.type.array_rank, argument);
  }
  return false;
}

}  // namespace

std::vector<Signature> parse_signatures(std::string_view text) { return SignatureParser(text).signatures(); }

std::optional<Call> match(const Signature& signature, std::span<const Type> arguments) {
  if (arguments.size() != signature.parameters.size()) return std::nullopt;
  Call call{signature.result.type};
  std::optional<Type> generic;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Pattern& parameter = signature.parameters[i];
    if (!accepts(parameter, arguments[i], generic)) return std::nullopt;
    const bool takes_reals = parameter.form == Pattern::Form::reals ||
                             (parameter.form == Pattern::Form::exact && parameter.type.kind == Kind::real);
    if (takes_reals && arguments[i].kind == Kind::integer) ++call.promotions;
  }
  if (signature.result.form == Pattern::Form::generic) {
    call.result = generic.value();
    call.result.array_rank += signature.result.type.array_rank;
  }
  return call;
}

}  // namespace warpfrog
