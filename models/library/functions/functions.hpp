// Each file of this folder registers one family of Stan's functions.
#pragma once

#include "models/library/library.hpp"

namespace warpfrog {

constexpr const char* keeps_sequence_type =
    "array[] int(array[] int); array[] real(array[] real); vector(vector); row_vector(row_vector)";

void add_operators(Library& library);
void add_scalar_functions(Library& library);
void add_reductions(Library& library);
void add_container_functions(Library& library);
void add_reshaping_functions(Library& library);
void add_sorting_functions(Library& library);
void add_matrix_functions(Library& library);
void add_matrix_powers(Library& library);
void add_sparse_functions(Library& library);
void add_gaussian_process_functions(Library& library);
void add_transform_functions(Library& library);

}  // namespace warpfrog
