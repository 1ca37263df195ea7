#include "host/formats/data/bands.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "host/formats/text/text_file.hpp"

namespace warpfrog {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, text) > 0;
}

// A level as its numbers and the words around them: "$10k to $20k" has 10000 and 20000, and "", "to" and "".
struct Parts {
  std::vector<double> numbers;
  std::vector<std::string> words = {""};  // in lower case, without blanks or signs of units
  bool is_interval = false;               // as R's cut() and pandas write one
};

// Removes a number from the front of `text`, with its thousands separators and a k that multiplies it.
double take_number(std::string_view& text, bool has_separators) {
  const auto is_digit_at = [&](std::size_t at) { return at < text.size() && is_digit(text[at]); };
  double number = HUGE_VAL;  // which stays if the digits are out of range
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  while (has_separators && text.starts_with(',') && is_digit_at(1) && is_digit_at(2) && is_digit_at(3)) {
    number = 1000 * number + std::copysign(parse_number(text.substr(1, 3)).value_or(0), number);
    text.remove_prefix(4);
  }
  if (!text.starts_with('k') || (text.size() > 1 && std::isalpha(static_cast<unsigned char>(text[1]))))
    return number;
  text.remove_prefix(1);
  return 1000 * number;
}

Parts parts_of(std::string_view level) {
  constexpr std::array<std::string_view, 5> ignored = {" ", "$", "%", "€", "£"};
  const std::string lower = lower_case(level);
  std::string_view text = lower;
  Parts parts;
  parts.is_interval =
      (text.starts_with('(') || text.starts_with('[')) && (text.ends_with(')') || text.ends_with(']'));
  while (!text.empty()) {
    // A hyphen straight after a number joins it to the next, and elsewhere it is a minus sign.
    const bool has_sign = text[0] == '-' && (parts.numbers.empty() || !parts.words.back().empty());
    const std::string_view rest = text.substr(has_sign);
    const auto* const skipped =
        std::ranges::find_if(ignored, [&](std::string_view sign) { return text.starts_with(sign); });
    if ((!rest.empty() && is_digit(rest[0])) || (parts.is_interval && rest.starts_with("inf"))) {
      parts.numbers.push_back(take_number(text, !parts.is_interval));
      parts.words.emplace_back();
    } else if (skipped != ignored.end()) {
      text.remove_prefix(skipped->size());
    } else {
      parts.words.back() += text[0];
      text.remove_prefix(1);
    }
  }
  return parts;
}

// -1 for a band that lies below its one number, 1 for a band above it, and otherwise 0.
int open_side(const Parts& parts) {
  if (parts.numbers.size() != 1) return 0;
  const std::string &before = parts.words[0], &after = parts.words[1];
  const auto ends_with = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return after.ends_with(ending); });
  };
  if (is_one_of(before, {"<", "<=", "≤", "under", "below", "lessthan", "upto"}) ||
      ends_with({"orless", "orfewer", "under", "younger", "below"}))
    return -1;
  return is_one_of(before, {">", ">=", "≥", "over", "above", "morethan"}) || after.starts_with('+') ||
         ends_with({"ormore", "over", "older", "above", "andup", "plus"});
}

}  // namespace

bool is_band(std::string_view text) {
  const Parts parts = parts_of(text);
  if (parts.numbers.size() == 1) {
    return open_side(parts) != 0 ||
           (parts.words[0].empty() && is_one_of(parts.words[1], {"st", "nd", "rd", "th"}));
  }
  if (parts.numbers.size() != 2 || parts.numbers[0] >= parts.numbers[1]) return false;
  return parts.is_interval ? parts.words[1] == ","
                           : parts.words[0].empty() && is_one_of(parts.words[1], {"-", "–", "—", "to", "-<"});
}

void sort_bands(std::vector<std::string>& levels) {
  std::ranges::stable_sort(levels, {}, [](const std::string& level) {
    const Parts parts = parts_of(level);
    return parts.numbers.empty() ? std::pair(HUGE_VAL, 2) : std::pair(parts.numbers[0], open_side(parts));
  });
}

}  // namespace warpfrog
