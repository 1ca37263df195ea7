#include "host/support/option.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "host/support/error.hpp"

namespace warpfrog {

bool Option::is_repeatable() const {
  const auto is_list = [](const auto& own) {
    return requires { own->emplace_back(); };
  };
  const auto* const input = std::get_if<Input>(&field);
  return input ? input->is_repeatable : std::holds_alternative<Names>(field) || std::visit(is_list, field);
}

void Option::check() const {
  const auto require = [&](bool holds, const auto& value) {
    if (!holds) throw UserError(fmt::format("{} must be {}, but is {}", option_name(id), rule.text, value));
  };
  const auto check_word = [&](const std::string& word) {
    require(rule.choices.empty() || std::ranges::count(rule.choices, word) > 0, '`' + word + '`');
  };
  const auto check_number = [&](std::optional<double> number) {
    if (number && rule.holds) require(std::isfinite(*number) && rule.holds(*number), *number);
  };
  std::visit(
      [&]<class Kind>(const Kind& own) {
        if constexpr (std::is_same_v<Kind, std::string*>) {
          check_word(*own);
        } else if constexpr (std::is_same_v<Kind, Names>) {
          std::ranges::for_each(*own.list, check_word);
        } else if constexpr (std::is_same_v<Kind, Bytes>) {
          check_number(*own.count);
        } else if constexpr (requires { check_number(*own); }) {
          check_number(*own);
        }
      },
      field);
}

Option::Rule between(int least, int most) {
  return {fmt::format("between {} and {}", least, most), [=](double x) { return x >= least && x <= most; }};
}

Option::Rule one_of(std::vector<std::string> choices) {
  const std::span others = std::span(choices).first(choices.size() - 1);
  return {fmt::format("{} or {}", fmt::join(others, ", "), choices.back()), {}, std::move(choices)};
}

}  // namespace warpfrog
