find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpfrog ${sources})
target_link_libraries(warpfrog PRIVATE warpfrog_analysis CLI11::CLI11 Threads::Threads)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O1)
