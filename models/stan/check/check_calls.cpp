#include <fmt/core.h>

#include <algorithm>

#include "models/stan/check/checker.hpp"
#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::size_t max_listed_signatures = 12;
constexpr std::size_t shared_arguments_of_old_solvers = 3;

constexpr std::pair<std::string_view, Op> scalar_operators[] = {{"minus", Op::negate},
                                                                {"logical_negation", Op::logical_not},
                                                                {"add", Op::add},
                                                                {"subtract", Op::subtract},
                                                                {"multiply", Op::multiply},
                                                                {"divide", Op::divide},
                                                                {"logical_lt", Op::less},
                                                                {"logical_lte", Op::less_or_equal},
                                                                {"logical_gt", Op::greater},
                                                                {"logical_gte", Op::greater_or_equal},
                                                                {"logical_eq", Op::equal},
                                                                {"logical_neq", Op::not_equal}};

constexpr std::pair<std::string_view, std::string_view> complementary_tails[] = {{"_lcdf", "_lccdf"},
                                                                                 {"_lccdf", "_lcdf"}};

// Every constant is kept, so the unnormalised densities are the normalised ones.
constexpr std::pair<std::string_view, std::string_view> suffix_aliases[] = {
    {"_lupdf", "_lpdf"},     {"_lupmf", "_lpmf"}, {"_cdf_log", "_lcdf"},
    {"_ccdf_log", "_lccdf"}, {"_log", "_lpdf"},   {"_log", "_lpmf"}};

constexpr std::string_view density_suffixes[] = {"_lpdf", "_lpmf", "_log"};
constexpr std::string_view outcome_suffixes[] = {"_lpdf", "_lpmf", "_lcdf", "_lccdf"};
constexpr std::string_view reshaping_functions[] = {
    "to_vector", "to_row_vector", "to_array_1d", "to_matrix", "transpose",
    "head",      "tail",          "segment",     "col",       "row"};
constexpr std::string_view complex_functions[] = {
    "to_complex", "get_real", "get_imag",    "conj",         "polar",          "fft", "fft2",
    "inv_fft",    "inv_fft2", "eigenvalues", "eigenvectors", "eigendecompose", "arg", "proj"};

std::string_view missing_feature(std::string_view name) {
  if (name.starts_with("complex_") || std::ranges::count(complex_functions, name) > 0)
    return "complex numbers";
  if (name == "dae" || name == "dae_tol") return "differential-algebraic equations";
  return name.starts_with("laplace_marginal") || name.starts_with("laplace_latent")
             ? "embedded Laplace approximations"
             : "";
}

int count_promotions(const Type& from, const Type& to) {
  int count = from.kind != to.kind;
  for (std::size_t i = 0; i < from.members.size(); ++i)
    count += count_promotions(from.members[i], to.members[i]);
  return count;
}

std::vector<Type> parameter_types(const Function& function) {
  std::vector<Type> types;
  for (const auto& parameter : function.parameters) types.push_back(parameter.type);
  return types;
}

// Turns a call of a built-in function into a form that the interpreter handles itself.
void specialize(Expression& call, const Library& library, std::span<const Type> arguments) {
  call.constant = !call.name.ends_with("_rng") && std::ranges::all_of(call.operands, &Expression::constant);
  const bool on_scalars = std::ranges::all_of(call.operands, &Type::is_scalar, &Expression::type);
  for (const auto& [name, op] : scalar_operators) {
    if (on_scalars && name == call.name && (op != Op::divide || call.type.kind == Kind::real)) call.op = op;
  }
  if (!on_scalars) return;
  if (call.name == "log_diff_exp" || call.name == "log1m_exp") call.op = Op::tail_difference;
  for (const auto& [tail, other] : complementary_tails) {
    if (!call.name.ends_with(tail)) continue;
    const std::string name = call.name.substr(0, call.name.size() - tail.size()) + std::string(other);
    if (const auto match = library.find(name, arguments)) call.complement = {nullptr, match->implementation};
  }
}

}  // namespace

bool Checker::call(Expression& call) {
  const auto form = std::ranges::find(special_forms(), call.name, &SpecialForm::name);
  if (form != special_forms().end()) {
    special_form(call, *form);
    return true;
  }
  if ((call.name == "target" || call.name == "get_lp") && call.operands.empty()) {
    require_log_density(call.place, "'target()'", true);
    call.op = Op::target;
    return true;
  }
  if (call.name == "if_else" && call.operands.size() == 3 && !is_function(call.name)) {
    call.op = Op::conditional;
    conditional(call);
    return true;
  }
  call.name = current_name(call.name);
  if (call.symbol.empty() && !is_function(call.name)) refuse_call(call.name, call.place, {});
  for (Expression& operand : call.operands) expression(operand);
  return resolve_call(call);
}

bool Checker::resolve_call(Expression& call) {
  number(call);
  const std::vector<Type> arguments = types_of(call.operands);
  std::optional<Resolved> found;
  if (call.symbol.empty()) {
    found = find(call.name, arguments, call.place);
    if (!found) refuse_call(call.name, call.place, arguments);
  } else if (const auto match = library_.find(call.name, arguments)) {
    found = Resolved{{nullptr, match->implementation}, match->result};
  } else {
    source_.fail(call.place,
                 fmt::format("the operator {} does not apply to {}", call.symbol, to_string(arguments)));
  }
  call.callee = found->callee;
  call.type = found->result.value_or(Type{});
  check_effects(call);
  check_arguments(call);
  if (call.callee.builtin != nullptr) specialize(call, library_, arguments);
  return found->result.has_value();
}

std::optional<Checker::Resolved> Checker::find(const std::string& name, std::span<const Type> arguments,
                                               Place place) const {
  const Function* function = find_function(name, arguments, place);
  const std::optional<Library::Match> builtin = library_.find(name, arguments);
  // A user's overload for reals yields to a built-in function that keeps integer arguments integers.
  const bool yields = function != nullptr && builtin && builtin->result.kind == Kind::integer &&
                      !std::ranges::equal(arguments, parameter_types(*function));
  if (function != nullptr && !yields) return Resolved{{function}, function->result};
  if (builtin) return Resolved{{nullptr, builtin->implementation}, builtin->result};
  return {};
}

const Function* Checker::find_function(std::string_view name, std::span<const Type> arguments,
                                       Place place) const {
  const Function* best = nullptr;
  int fewest = 0;
  bool tied = false;
  for (const Function& function : tree_.functions) {
    if (function.name != name) continue;
    const std::vector<Type> parameters = parameter_types(function);
    if (!std::ranges::equal(arguments, parameters, promotes)) continue;
    const int promotions = count_promotions({Kind::tuple, 0, {arguments.begin(), arguments.end()}},
                                            {Kind::tuple, 0, parameters});
    if (best != nullptr && promotions > fewest) continue;
    tied = best != nullptr && promotions == fewest;
    best = &function;
    fewest = promotions;
  }
  if (tied)
    source_.fail(place,
                 fmt::format("several overloads of '{}' fit {} equally well", name, to_string(arguments)));
  return best;
}

bool Checker::is_function(std::string_view name) const {
  return library_.contains(name) || std::ranges::count(tree_.functions, name, &Function::name) > 0;
}

std::string Checker::current_name(const std::string& name) const {
  if (is_function(name)) return name;
  for (const auto& [alias, suffix] : suffix_aliases) {
    if (!name.ends_with(alias)) continue;
    std::string current = name.substr(0, name.size() - alias.size()) + std::string(suffix);
    if (is_function(current)) return current;
  }
  return name;
}

std::string Checker::density_name(const Expression& distribution) const {
  std::string existing;
  for (std::string_view suffix : density_suffixes) {
    std::string name = distribution.name + std::string(suffix);
    // A built-in function whose name ends in `_log`, such as `multiply_log`, is not a density.
    if (!is_function(name) || (suffix == "_log" && library_.contains(name))) continue;
    const bool fits = find(name, types_of(distribution.operands), distribution.place).has_value();
    // An integer outcome prefers a mass function, where both kinds are defined.
    const bool has_better = suffix == "_lpdf" && distribution.operands[0].type.kind == Kind::integer &&
                            is_function(distribution.name + "_lpmf");
    if (fits && !has_better) return name;
    if (existing.empty()) existing = name;
  }
  if (!existing.empty()) return existing;
  if (!missing_feature(distribution.name).empty()) refuse_call(distribution.name, distribution.place, {});
  std::vector<std::string_view> families;
  for (std::string_view name : function_names()) {
    if (name.ends_with("_lpdf") || name.ends_with("_lpmf"))
      families.push_back(name.substr(0, name.rfind('_')));
  }
  const std::string hint = is_function(current_name(distribution.name)) && distribution.name.ends_with('f')
                               ? "; after '~' its name has no suffix"
                               : suggestion(distribution.name, families);
  source_.fail(distribution.place, fmt::format("'{}' is not a distribution{}", distribution.name, hint));
}

std::vector<std::string_view> Checker::function_names() const {
  std::vector<std::string_view> names = library_.names();
  for (const Function& function : tree_.functions) names.emplace_back(function.name);
  for (const SpecialForm& form : special_forms()) names.push_back(form.name);
  return names;
}

void Checker::refuse_call(const std::string& name, Place place, std::span<const Type> arguments) const {
  if (!is_function(name)) {
    const std::string_view feature = missing_feature(name);
    if (!feature.empty())
      source_.fail(place, fmt::format("'{}' needs {}, which are not supported", name, feature));
    source_.fail(place,
                 fmt::format("'{}' is not a known function{}", name, suggestion(name, function_names())));
  }
  std::vector<std::string> signatures;
  for (const Function& function : tree_.functions) {
    if (function.name != name) continue;
    signatures.push_back((function.result ? to_string(*function.result) : "void") +
                         to_string(parameter_types(function)));
  }
  std::ranges::move(library_.signatures(name), std::back_inserter(signatures));
  std::string cause = fmt::format("'{}' does not take {}\n  Its signatures are:", name, to_string(arguments));
  for (std::size_t i = 0; i < std::min(signatures.size(), max_listed_signatures); ++i)
    cause += "\n    " + signatures[i];
  if (signatures.size() > max_listed_signatures) {
    cause += fmt::format("\n    and {} more", signatures.size() - max_listed_signatures);
  }
  source_.fail(place, cause);
}

void Checker::special_form(Expression& call, const SpecialForm& form) {
  number(call);
  call.op = Op::special;
  call.special = &form;
  call.type = form.result;
  std::vector<Expression>& operands = call.operands;
  const std::size_t leading = form.leading.size();
  const std::size_t fixed =
      1 + leading + (form.controls_last ? shared_arguments_of_old_solvers : form.controls.size());
  const bool is_variadic = !form.controls_last && form.family != SpecialForm::Family::map_rect;
  const bool has_last_controls = form.controls_last && operands.size() == fixed + form.controls.size();
  if (is_variadic ? operands.size() < fixed : operands.size() != fixed && !has_last_controls) {
    source_.fail(call.place,
                 fmt::format("'{}' takes {}{} arguments{}", form.name, is_variadic ? "at least " : "", fixed,
                             form.controls_last ? fmt::format(", or {}", fixed + form.controls.size()) : ""));
  }
  const Expression name = std::move(operands[0]);
  operands.erase(operands.begin());
  call.slot = !form.controls_last || has_last_controls ? static_cast<int>(form.controls.size()) : 0;
  if (has_last_controls) std::rotate(operands.begin() + leading, operands.end() - call.slot, operands.end());

  std::vector<Type> expected = form.leading, arguments = form.callback;
  expected.insert(expected.end(), form.controls.begin(), form.controls.begin() + call.slot);
  for (Expression& operand : operands) expression(operand);
  if (form.family == SpecialForm::Family::reduce_sum && operands[0].type.array_rank > 0) {
    expected[0] = arguments[0] = operands[0].type;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (i < expected.size()) {
      convert(operands[i], expected[i], fmt::format("this argument of '{}'", form.name));
    } else {
      arguments.push_back(operands[i].type);
    }
  }
  callback(call, name, arguments);
}

void Checker::callback(Expression& call, const Expression& name, const std::vector<Type>& arguments) {
  if (name.op != Op::variable) source_.fail(name.place, "expected the name of a function");
  const std::string defined = current_name(name.name);
  const Function* function = find_function(defined, arguments, name.place);
  if (function == nullptr) refuse_call(defined, name.place, arguments);
  if (function->result != call.special->callback_result) {
    source_.fail(name.place,
                 fmt::format("'{}' must return {}", defined, to_string(call.special->callback_result)));
  }
  if (defined.ends_with("_rng") || defined.ends_with("_lp") || function->adds_jacobian) {
    source_.fail(name.place, fmt::format("'{}' cannot take a function with side effects", call.name));
  }
  call.callee.function = function;
  const std::size_t shared = arguments.size() - call.special->callback.size();
  for (std::size_t back = 1; back <= shared; ++back) {
    if (function->parameters[arguments.size() - back].observed)
      mark_observed(call.operands[call.operands.size() - back]);
  }
  if (call.special->family == SpecialForm::Family::reduce_sum && function->parameters[0].observed) {
    mark_observed(call.operands[0]);
  }
}

void Checker::require_log_density(Place place, std::string_view what, bool in_transformed_parameters) const {
  if (section_ == Section::model || within("_lp")) return;
  if (in_transformed_parameters && section_ == Section::transformed_parameters) return;
  source_.fail(place, fmt::format("{} belongs in the model block{} or in a function whose name ends in _lp",
                                  what, in_transformed_parameters ? ", in transformed parameters" : ""));
}

void Checker::require_jacobian(Place place, std::string_view what) {
  if (within("_jacobian")) {
    function_->adds_jacobian = true;
  } else if (section_ != Section::transformed_parameters) {
    source_.fail(
        place,
        fmt::format("{} belongs in transformed parameters or in a function whose name ends in _jacobian",
                    what));
  }
}

void Checker::check_effects(const Expression& call) {
  const auto quoted = [&] { return fmt::format("'{}'", call.name); };
  if (call.name.ends_with("_lp")) require_log_density(call.place, quoted(), true);
  // Older programs gave ordinary functions this suffix.
  if (call.name.ends_with("_jacobian") &&
      (call.callee.builtin != nullptr || call.callee.function->adds_jacobian)) {
    require_jacobian(call.place, quoted());
  }
  if (call.name.ends_with("_rng") && !within("_rng") && section_ != Section::transformed_data &&
      section_ != Section::generated_quantities) {
    source_.fail(
        call.place,
        quoted() +
            " belongs in transformed data, in generated quantities or in a function whose name ends in _rng");
  }
}

void Checker::check_arguments(const Expression& call) {
  const bool has_outcome =
      std::ranges::any_of(outcome_suffixes, [&](std::string_view s) { return call.name.ends_with(s); });
  if (has_outcome && !call.operands.empty()) mark_observed(call.operands[0]);
  if (call.callee.function == nullptr) return;

  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Function::Parameter& parameter = call.callee.function->parameters[i];
    const Expression& argument = call.operands[i];
    if (parameter.observed) mark_observed(argument);
    if (parameter.data_only && section_ != Section::generated_quantities && depends_on_parameters(argument)) {
      source_.fail(argument.place,
                   fmt::format("the argument '{}' of '{}' must be data, but this depends on a parameter",
                               parameter.name, call.name));
    }
  }
}

void Checker::mark_observed(const Expression& outcome) {
  const Expression& root = root_of(outcome);
  if (root.op == Op::call && std::ranges::count(reshaping_functions, root.name) > 0 &&
      !root.operands.empty()) {
    return mark_observed(root.operands[0]);
  }
  if (root.op != Op::variable) return;
  if (function_ != nullptr) {
    if (root.slot < std::ssize(function_->parameters)) function_->parameters[root.slot].observed = true;
  } else if (section_ == Section::model || section_ == Section::transformed_parameters) {
    tree_.observed.push_back(root.slot);
  }
}

}  // namespace warpfrog::stan
