#include <fmt/core.h>

#include "models/stan/check/checker.hpp"
#include "models/stan/checked.hpp"
#include "models/stan/syntax/parser.hpp"
#include "models/stan/syntax/series.hpp"

namespace warpfrog {
namespace {

using stan::Section;

void list_declarations(const stan::DeclaredType& type, Declaration declaration,
                       std::vector<Declaration>& list) {
  for (const stan::Expression& size : type.sizes) declaration.sizes.emplace_back(size.text);
  if (std::ssize(type.sizes) < type.array_rank + own_rank(type.kind)) {
    declaration.sizes.emplace_back(type.sizes.back().text);
  }
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    Declaration member = declaration;
    member.name += fmt::format(".{}", i + 1);
    list_declarations(type.members[i], std::move(member), list);
  }
  if (type.kind == Kind::tuple) return;
  declaration.is_integer = type.kind == Kind::integer;
  declaration.upper = type.upper.text;
  list.push_back(std::move(declaration));
}

}  // namespace

Program::Checked::Checked(stan::Source text) : source(std::move(text)), tree(stan::Parser(source).program()) {
  stan::fold_series(tree);
  stan::Checker(source, tree).program();
}

Program Program::from_file(const std::filesystem::path& path,
                           const std::vector<std::filesystem::path>& include_paths) {
  return from_text(stan::read_program(path), path.string(), include_paths);
}

Program Program::from_text(std::string text, std::string name,
                           const std::vector<std::filesystem::path>& include_paths) {
  Program program;
  program.checked_ =
      std::make_shared<const Checked>(stan::Source(std::move(text), std::move(name), include_paths));
  return program;
}

const std::string& Program::text() const { return checked_->source.text(); }

std::vector<Declaration> Program::declarations() const {
  std::vector<Declaration> list;
  for (const Section section :
       {Section::data, Section::parameters, Section::transformed_parameters, Section::generated_quantities}) {
    for (const stan::Statement& item : checked_->tree[section]) {
      if (item.type) list_declarations(*item.type, {item.name, section == Section::data}, list);
    }
  }
  return list;
}

}  // namespace warpfrog
