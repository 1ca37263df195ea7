find_package(benchmark REQUIRED)

add_executable(chains_bench chains.cpp)
target_link_libraries(chains_bench PRIVATE benchmark::benchmark warpfrog_backends warpfrog_stan)
