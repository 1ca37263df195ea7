add_folder_library(analysis . warpfrog_formats)
optimise_lightly(doctor/*.cpp)
