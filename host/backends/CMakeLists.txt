set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_folder_library(backends . warpfrog_toolchain warpfrog_codegen TBB::tbb Boost::context)
