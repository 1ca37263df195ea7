// Each of these registers the functions of one file of this folder.
#pragma once

#include "models/library/library.hpp"

namespace warpfrog {

void add_special_functions(Library& library);
void add_univariates(Library& library);
void add_wiener(Library& library);
void add_regressions(Library& library);
void add_categorical_distributions(Library& library);
void add_multivariate_normals(Library& library);
void add_matrix_distributions(Library& library);
void add_hidden_markov_models(Library& library);

}  // namespace warpfrog
