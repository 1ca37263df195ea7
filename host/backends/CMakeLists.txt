add_folder_library(backends . warpfrog_toolchain warpfrog_codegen TBB::tbb)
