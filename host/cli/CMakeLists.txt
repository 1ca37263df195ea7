find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(warpfrog_cli STATIC ${sources})
target_link_libraries(warpfrog_cli PUBLIC warpfrog_services Threads::Threads PRIVATE CLI11::CLI11)
target_precompile_headers(warpfrog_cli REUSE_FROM product_headers)
# CLI11 is slow to optimise, and runs once.
optimise_lightly(*.cpp)

add_executable(warpfrog main.cpp)
target_link_libraries(warpfrog PRIVATE warpfrog_cli)
