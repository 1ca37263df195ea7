#include "models/library/distributions/families.hpp"

namespace warpfrog {

void add_distributions(Library& library) {
  add_special_functions(library);
  add_univariates(library);
  add_wiener(library);
  add_regressions(library);
  add_categorical_distributions(library);
  add_multivariate_normals(library);
  add_matrix_distributions(library);
  add_hidden_markov_models(library);
}

}  // namespace warpfrog
