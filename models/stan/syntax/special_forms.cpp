#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

using Family = SpecialForm::Family;
using Types = std::vector<Type>;

std::vector<SpecialForm> list_special_forms() {
  const Type integer{Kind::integer}, real{Kind::real}, vector{Kind::vector};
  const Type integers{Kind::integer, 1}, reals{Kind::real, 1}, vectors{Kind::vector, 1};
  const Type integer_table{Kind::integer, 2}, real_table{Kind::real, 2};
  const Types tolerances = {real, real, real};
  std::vector<SpecialForm> forms;

  for (std::string_view name : {"reduce_sum", "reduce_sum_static"}) {
    forms.push_back(
        {name, Family::reduce_sum, {reals, integer}, {}, false, {reals, integer, integer}, real, real});
  }
  forms.push_back({"map_rect",
                   Family::map_rect,
                   {vector, vectors, real_table, integer_table},
                   {},
                   false,
                   {vector, vector, reals, integers},
                   vector,
                   vector});

  const auto is_stiff = [](std::string_view name) {
    return name.find("bdf") != name.npos || name.find("adams") != name.npos || name.ends_with("ctl");
  };
  const auto add_ode = [&](std::string_view name, const Types& controls) {
    forms.push_back({name,
                     Family::ode,
                     {vector, real, reals},
                     controls,
                     false,
                     {real, vector},
                     vector,
                     vectors,
                     is_stiff(name)});
  };
  for (std::string_view name : {"ode_rk45", "ode_ckrk", "ode_adams", "ode_bdf"}) add_ode(name, {});
  for (std::string_view name : {"ode_rk45_tol", "ode_ckrk_tol", "ode_adams_tol", "ode_bdf_tol"}) {
    add_ode(name, tolerances);
  }
  add_ode("ode_adjoint_tol_ctl",
          {real, vector, real, vector, real, real, integer, integer, integer, integer, integer});
  for (std::string_view name :
       {"integrate_ode", "integrate_ode_rk45", "integrate_ode_adams", "integrate_ode_bdf"}) {
    forms.push_back({name,
                     Family::ode,
                     {reals, real, reals},
                     tolerances,
                     true,
                     {real, reals},
                     reals,
                     real_table,
                     is_stiff(name)});
  }

  forms.push_back({"integrate_1d", Family::integral, {real, real}, {real}, true, {real, real}, real, real});

  const auto add_root = [&](std::string_view name, const Types& controls, bool controls_last) {
    forms.push_back({name, Family::root, {vector}, controls, controls_last, {vector}, vector, vector});
  };
  for (std::string_view name : {"solve_newton", "solve_powell"}) add_root(name, {}, false);
  for (std::string_view name : {"solve_newton_tol", "solve_powell_tol"}) add_root(name, tolerances, false);
  for (std::string_view name : {"algebra_solver", "algebra_solver_newton"}) add_root(name, tolerances, true);
  return forms;
}

}  // namespace

const std::vector<SpecialForm>& special_forms() {
  static const std::vector<SpecialForm> forms = list_special_forms();
  return forms;
}

}  // namespace warpfrog::stan
