// Rewrites a program block by block, and settles its variables at the end of each block.
#include "models/stan/new_rows/new_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"

namespace warpfrog::stan {
namespace {

struct RewrittenProgram : Program::Checked {
  using Checked::Checked;

  std::deque<Function> functions;
};

// Visits a variable's entries in the data: the variable itself, or the members of a tuple.
template <class Visit>
void for_each_entry(const Data& data, const std::string& name, Visit visit) {
  for (const auto& [key, variable] : data) {
    if (key == name || key.starts_with(name + ".")) visit(key, variable);
  }
}

void remove_constraints(DeclaredType& type) {
  type.form = Constraint::Form::elementwise;
  type.lower = type.upper = type.offset = type.multiplier = {};
  for (DeclaredType& member : type.members) remove_constraints(member);
}

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

}  // namespace

Tree Rewriter::rewrite(RowProgram& result) {
  const Liveness density = density_liveness(tree_);
  frame_.variables.resize(tree_.frame_size);
  Tree tree;
  tree.frame_size = 2 * tree_.frame_size;
  for (const int slot : tree_.observed) tree.observed.push_back(fresh_slot(slot));
  for (const Section section :
       {Section::data, Section::transformed_data, Section::parameters, Section::transformed_parameters,
        Section::model, Section::generated_quantities}) {
    section_ = section;
    for (const Statement& item : tree_[section]) {
      section == Section::data&& item.type ? declare_data(item, tree[section])
                                           : statement(item, tree[section]);
      if (section != Section::parameters || !item.type) continue;
      Dependence& on = frame_.variables[item.slot].on;
      on.is_random = true;
      if (!on.has_rows() || rows_.axes[on.axis].has_groups) continue;
      on.hindrance =
          hindrance(Cause::latent, on.axis, item.place,
                    fmt::format("the parameter '{}' has a value for each fitted row, which a new row "
                                "would borrow",
                                item.name));
    }
    finish_section(section, density, result);
  }
  remove_dead(tree, result);
  std::ranges::move(last_statements_, std::back_inserter(tree[Section::generated_quantities]));
  return tree;
}

void Rewriter::declare_data(const Statement& declaration, Block& out) {
  const std::string& name = declaration.name;
  const long reads = fitted_reads_;
  Block both;
  declare(declaration, both);
  fitted_reads_ = reads;
  Variable& variable = frame_.variables[declaration.slot];
  Dependence& on = variable.on;
  bool is_fitted = false, has_changed = false;
  for_each_entry(rows_.fitted, name, [&](const std::string& key, const DataVariable& fitted) {
    const auto given = rows_.data.find(key);
    is_fitted = true;
    has_changed |= given == rows_.data.end() || !have_same_numbers(given->second, fitted);
  });
  for (int axis = 0; axis < std::ssize(rows_.axes) && !on.is_position(); ++axis) {
    if (is_listed(rows_.axes[axis].counts, name)) on = {.counts = axis, .is_statistic = true};
  }
  if (is_listed(rows_.missing, name)) on.missing = name;
  on.is_setting = has_changed && !on.has_rows() && !on.is_position();
  on.lacks_fitted = on.has_rows() && !is_fitted;
  variable.is_shared = !is_fitted || !(has_changed || on.has_rows() || on.is_position());
  if (!variable.is_shared) out.push_back(std::move(both.front()));
  out.push_back(std::move(both.back()));
}

void Rewriter::finish_section(Section section, const Liveness& density, RowProgram& result) {
  if (section != Section::transformed_data && section != Section::transformed_parameters &&
      section != Section::generated_quantities) {
    return;
  }
  for (const Statement& item : tree_[section]) {
    if (!item.type) continue;
    Variable& variable = frame_.variables[item.slot];
    Dependence& on = variable.on;
    if (variable.is_outcome && on.is_statistic && rows_.wanted != Wanted::generated_quantities)
      refuse({Cause::mixing, item.place, fmt::format("the outcome '{}' is computed across rows", item.name)});
    if (variable.is_outcome && !on.missing.empty()) result.unknown[item.name] = on.missing;
    const bool is_log_lik = item.name == "log_lik" && section != Section::transformed_data;
    if (rows_.wanted == Wanted::log_likelihood
            ? is_log_lik
            : rows_.wanted == Wanted::generated_quantities && section == Section::generated_quantities) {
      finish_output(item, result);
    } else if (on.is_statistic && !on.is_position() && !on.is_likelihood &&
               !(on.is_total && on.has_outcome) && density.is_live(item.slot)) {
      // The variable is part of the fitted model, so it keeps its value even in a summary of the new rows.
      variable.is_held = true;
      on = {.is_kept = true, .is_random = on.is_random};
    }
  }
}

// A summary of predictions is computed over the new rows. Any other statistic keeps its fitted value.
void Rewriter::finish_output(const Statement& declaration, RowProgram& result) {
  Expression variable = make_expression(Op::variable, declaration.place);
  variable.slot = declaration.slot;
  variable.name = declaration.name;
  variable.type = declaration.type->unsized();
  const Dependence& on = frame_.variables[declaration.slot].on;
  if (on.is_statistic && !on.is_total) {
    last_statements_.push_back(restore(variable));
    results_.push_back(fitted_slot(declaration.slot));
    return;
  }
  const Dependence seen = read(variable).on;
  if (!seen.missing.empty() && rows_.wanted == Wanted::generated_quantities) {
    result.unknown[declaration.name] = seen.missing;
    return;
  }
  if (seen.hindrance) refuse(seen.hindrance);
  results_.push_back(fresh_slot(declaration.slot));
}

void Rewriter::remove_dead(Tree& tree, RowProgram& result) const {
  std::vector<bool> wanted(tree.frame_size), is_declared(tree.frame_size);
  for (const int slot : results_) wanted[slot] = true;
  for (const Section section : {Section::data, Section::transformed_data, Section::parameters,
                                Section::transformed_parameters, Section::generated_quantities}) {
    for (const Statement& item : tree_[section]) {
      if (!item.type) continue;
      const int slot = fresh_slot(item.slot);
      is_declared[slot] = true;
      wanted[slot] = wanted[slot] || section == Section::parameters;
    }
  }
  const Place last_of_data = tree_[Section::parameters].empty() ? 0 : tree_[Section::parameters][0].place;
  const auto is_required = [&](const Statement& item) {
    if (item.type) return static_cast<bool>(is_declared[item.slot]);
    // Each random number of transformed data depends on how many were drawn before it.
    const auto draws = [&](const Expression& x) {
      return x.name.ends_with("_rng") && x.place < last_of_data;
    };
    return !is_fitted_slot(root_of(item.expressions[0]).slot) && (adds_terms(item) || any_part(item, draws));
  };
  const Liveness liveness(tree.blocks, std::move(wanted), is_required);
  for (Block& block : tree.blocks) {
    liveness.remove_dead(block);
    for (Statement& item : block) {
      const bool is_given = &block == &tree[Section::data] && !is_listed(rows_.missing, item.name);
      if (item.type && !liveness.is_live(item.slot) && !is_given) remove_constraints(*item.type);
    }
  }
  for (const Statement& item : tree[Section::data]) {
    if (!item.type) continue;
    if (liveness.is_live(item.slot) && is_listed(rows_.missing, item.name))
      result.needed.push_back(item.name);
    if (!is_fitted_slot(item.slot)) continue;
    for_each_entry(rows_.fitted, item.name.substr(fitted_prefix.size()),
                   [&](const std::string& key, const DataVariable& variable) {
                     result.fitted_data[std::string(fitted_prefix) + key] = variable;
                   });
  }
}

RowProgram program_for_new_rows(const Program& program, const NewRows& rows) {
  const auto rewritten = std::make_shared<RewrittenProgram>(program.checked().source);
  RowProgram result;
  Tree tree = Rewriter(*rewritten, rows, rewritten->functions).rewrite(result);
  // Moving the list keeps the addresses of the functions, which the calls point to.
  tree.functions = std::move(rewritten->tree.functions);
  rewritten->tree = std::move(tree);
  result.program = Program(rewritten);
  return result;
}

}  // namespace warpfrog::stan
