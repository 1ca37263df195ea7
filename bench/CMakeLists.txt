find_package(benchmark REQUIRED)

add_executable(chains_bench chains.cpp)
target_link_libraries(chains_bench PRIVATE benchmark::benchmark warpfrog_analysis)

add_executable(library_sample library.cpp)
target_link_libraries(library_sample PRIVATE warpfrog::warpfrog)

add_executable(registers_bench registers.cpp)
target_link_libraries(registers_bench PRIVATE warpfrog_backends warpfrog_formats)

add_subdirectory(stand_in)
