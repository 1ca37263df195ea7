add_folder_library(inference . warpfrog_backends warpfrog_stan warpfrog_diagnostics Eigen3::Eigen)
