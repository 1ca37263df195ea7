add_folder_library(sampling . warpfrog_backends warpfrog_stan warpfrog_diagnostics Eigen3::Eigen)
