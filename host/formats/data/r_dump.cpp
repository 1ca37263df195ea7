#include "host/formats/data/r_dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>

#include "host/formats/text/element_names.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr int deepest_nesting = 64;
// `1:n` and `double(n)` take no room in the file, so a mistyped n could fill the memory. This allows 800 MB.
constexpr double most_numbers_in_sequences = 1e8;

struct RValue {
  std::vector<double> numbers;  // the first index runs fastest
  std::vector<int> dims;
  // What is wrong with the element at `fault_offset`, or with the whole value where that is empty.
  std::string fault;
  std::optional<std::size_t> fault_offset;
};

struct Argument {
  std::string name;
  RValue value;
};

bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }
bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '_'; }
bool is_size(double x) { return x >= 0 && x <= INT_MAX && x == std::floor(x); }

class Parser {
 public:
  explicit Parser(TextFile& text) : text_(text) {}

  Data assignments() {
    Data data;
    while (next() != '\0') {
      if (accept(';')) continue;
      const std::size_t line = text_.line();
      const std::string name = token();
      if (!accept('=') && !(accept('<') && text_.take() == '-')) expected("<- after " + excerpt(name));
      if (!data.emplace(name, to_variable(name, value(token()))).second) {
        text_.fail(fmt::format("{} is given twice", excerpt(name)), line);
      }
    }
    return data;
  }

 private:
  char next() {
    for (bool in_comment = false;; text_.take()) {
      const char c = text_.peek();
      in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
      if (c == '\0' || !(in_comment || std::isspace(static_cast<unsigned char>(c)))) return c;
    }
  }

  bool accept(char c) { return next() == c && text_.take() == c; }

  [[noreturn]] void expected(const std::string& what) {
    text_.fail(fmt::format("expected {}, but found {}", what, text_.upcoming()));
  }

  // Reads a name, a number or a string, and removes its quotes.
  std::string token() {
    std::string word;
    was_quoted_ = is_quote(next());
    if (was_quoted_) {
      for (const char quote = text_.take(); text_.peek() != quote; word += text_.take()) {
        if (text_.peek() == '\0') expected("a closing quote");
        if (text_.peek() == '\\') text_.take();
      }
      text_.take();
      return word;
    }
    const auto is_sign = [&] {
      return (text_.peek() == '-' || text_.peek() == '+') &&
             (word.empty() || word.back() == 'e' || word.back() == 'E');
    };
    while (is_word_character(text_.peek()) || is_sign()) word += text_.take();
    if (word.empty()) expected("a name or a value");
    return word;
  }

  RValue scalar(std::string_view word) const {
    if (!was_quoted_) {
      std::optional<double> number = parse_number(word.substr(0, word.size() - word.ends_with('L')));
      if (!number) number = parse_logical(word);
      if (number) return {{*number}};
    }
    return {{0}, {}, fmt::format("(line {}) is {}, not a number", text_.line(), excerpt(word)), 0};
  }

  RValue value(const std::string& word) {
    if (!was_quoted_ && accept('(')) return call(word);
    RValue first = scalar(word);
    return accept(':') ? range(first, scalar(token())) : first;
  }

  RValue sequence(double length) {
    if (!is_size(length)) text_.fail(fmt::format("a sequence cannot have the length {}", length));
    numbers_in_sequences_ += length;
    if (numbers_in_sequences_ > most_numbers_in_sequences) {
      text_.fail(fmt::format("the sequences of a file may hold at most {} numbers in all",
                             most_numbers_in_sequences));
    }
    return {std::vector<double>(static_cast<std::size_t>(length)), {static_cast<int>(length)}};
  }

  RValue range(const RValue& from, const RValue& to) {
    if (!from.fault.empty() || !to.fault.empty()) text_.fail("both ends of a range must be numbers");
    const double span = to.numbers[0] - from.numbers[0];
    RValue result = sequence(std::abs(span) + 1);
    double step = 0;
    for (double& number : result.numbers) number = from.numbers[0] + std::copysign(step++, span);
    return result;
  }

  template <class Consume>
  void for_each_argument(Consume consume) {
    if (++depth_ > deepest_nesting) text_.fail(fmt::format("calls are nested over {} deep", deepest_nesting));
    for (bool is_first = true; !accept(')'); is_first = false) {
      if (!is_first && !accept(',')) expected("a comma or )");
      std::string word = token();
      consume(accept('=') ? Argument{std::move(word), value(token())} : Argument{"", value(word)});
    }
    --depth_;
  }

  RValue call(const std::string& function) {
    if (function == "c") return concatenation();
    const std::size_t line = text_.line();
    std::vector<Argument> arguments;
    for_each_argument([&](Argument argument) { arguments.push_back(std::move(argument)); });
    if (function == "structure" && !arguments.empty()) return structure(arguments);
    if (function == "integer" || function == "double" || function == "numeric" || function == "logical") {
      if (arguments.empty()) return sequence(0);
      const RValue& length = arguments[0].value;
      if (length.numbers.size() == 1 && length.fault.empty()) return sequence(length.numbers[0]);
    }
    return {{}, {}, fmt::format("(line {}) is a {}(), not numbers or an array of them", line, function)};
  }

  RValue concatenation() {
    RValue all;
    for_each_argument([&](const Argument& argument) {
      const RValue& part = argument.value;
      if (all.fault.empty() && !part.fault.empty()) {
        all.fault = part.fault;
        if (part.fault_offset) all.fault_offset = all.numbers.size() + *part.fault_offset;
      }
      all.numbers.insert(all.numbers.end(), part.numbers.begin(), part.numbers.end());
    });
    all.dims = {static_cast<int>(all.numbers.size())};
    return all;
  }

  // Other attributes, such as names and a factor's levels, do not change the numbers.
  RValue structure(std::vector<Argument>& arguments) const {
    RValue result = std::move(arguments[0].value);
    for (const Argument& argument : arguments) {
      if (argument.name != ".Dim" && argument.name != "dim") continue;
      const std::vector<double>& sizes = argument.value.numbers;
      if (!argument.value.fault.empty() || !std::ranges::all_of(sizes, is_size))
        text_.fail("dim must hold sizes");
      result.dims.assign(sizes.begin(), sizes.end());
      if (element_count(result.dims) == std::ssize(result.numbers)) continue;
      result.fault = fmt::format("(line {}) has {}, but its dim asks for {}", text_.line(),
                                 counted(result.numbers.size(), "number"), element_count(result.dims));
      result.fault_offset.reset();
    }
    return result;
  }

  DataVariable to_variable(const std::string& name, RValue value) const {
    DataVariable variable{value.dims, {}, text_.name(), ""};
    const std::vector<int> reversed(value.dims.rbegin(), value.dims.rend());
    if (!value.fault.empty()) {
      std::vector<int> indexes =
          value.fault_offset ? indexes_at(*value.fault_offset, reversed) : std::vector<int>();
      std::ranges::reverse(indexes);
      variable.fault = fmt::format("the value at {} {}", printable(element_name(name, indexes)), value.fault);
    } else {
      variable.values =
          reversed.size() < 2 ? std::move(value.numbers) : reverse_axes(value.numbers, reversed);
    }
    return variable;
  }

  // Transposes an array, which turns R's order of elements into Stan's.
  static std::vector<double> reverse_axes(const std::vector<double>& numbers, const std::vector<int>& dims) {
    std::vector<double> result(numbers.size());
    for (std::size_t from = 0; from < numbers.size(); ++from) {
      std::size_t to = 0;
      for (std::size_t d = dims.size(), rest = from; d-- > 0; rest /= dims[d])
        to = to * dims[d] + rest % dims[d];
      result[to] = numbers[from];
    }
    return result;
  }

  TextFile& text_;
  bool was_quoted_ = false;
  int depth_ = 0;
  double numbers_in_sequences_ = 0;
};

}  // namespace

Data read_r_dump(TextFile& text) { return Parser(text).assignments(); }

}  // namespace warpfrog
