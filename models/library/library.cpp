#include "models/library/library.hpp"

#include "models/library/functions/functions.hpp"
#include "models/library/signature.hpp"

namespace warpfrog {

const Library& Library::standard() {
  static const Library library = [] {
    Library result;
    add_operators(result);
    add_scalar_functions(result);
    add_reductions(result);
    add_container_functions(result);
    add_reshaping_functions(result);
    add_sorting_functions(result);
    add_matrix_functions(result);
    add_matrix_powers(result);
    add_sparse_functions(result);
    add_gaussian_process_functions(result);
    add_transform_functions(result);
    add_distributions(result);
    return result;
  }();
  return library;
}

// Signatures stay text until a program calls the function, which keeps start-up short.
void Library::add(std::string name, std::string signatures, Implementation implementation) {
  add(std::move(name), std::move(signatures), nullptr, std::move(implementation));
}

void Library::add(std::string name, std::string description, TypeRule rule, Implementation implementation) {
  functions_.emplace(std::move(name),
                     Overloads{std::move(description), std::move(rule), std::move(implementation)});
}

std::optional<Library::Match> Library::find(std::string_view name, std::span<const Type> arguments) const {
  std::optional<Match> best;
  int fewest = 0;
  const auto consider = [&](const Call& call, const Overloads& overloads) {
    if (best && call.promotions >= fewest) return;
    best = Match{call.result, &overloads.implementation};
    fewest = call.promotions;
  };
  for (auto [entry, end] = functions_.equal_range(name); entry != end; ++entry) {
    const Overloads& overloads = entry->second;
    if (overloads.rule) {
      if (const auto result = overloads.rule(arguments)) consider({*result}, overloads);
      continue;
    }
    for (const Signature& signature : parse_signatures(overloads.signatures)) {
      if (const auto call = match(signature, arguments)) consider(*call, overloads);
    }
  }
  return best;
}

bool Library::contains(std::string_view name) const { return functions_.contains(name); }

std::vector<std::string> Library::signatures(std::string_view name) const {
  std::vector<std::string> result;
  for (auto [entry, end] = functions_.equal_range(name); entry != end; ++entry) {
    const Overloads& overloads = entry->second;
    if (overloads.rule) {
      result.push_back(overloads.signatures);
      continue;
    }
    for (const Signature& signature : parse_signatures(overloads.signatures))
      result.emplace_back(signature.text);
  }
  return result;
}

std::vector<std::string_view> Library::names() const {
  std::vector<std::string_view> result;
  for (const auto& [name, overloads] : functions_) {
    if (result.empty() || result.back() != name) result.push_back(name);
  }
  return result;
}

}  // namespace warpfrog
