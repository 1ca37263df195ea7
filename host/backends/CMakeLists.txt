set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_folder_library(backends . warpfrog_toolchain warpfrog_codegen warpfrog_diagnostics TBB::tbb Boost::context
                   EXCEPT mpi)
