find_package(GTest REQUIRED)

add_precompiled_headers(test_headers <gtest/gtest.h>)
target_compile_options(test_headers PRIVATE -O0)
target_link_libraries(test_headers PRIVATE GTest::gtest)

# NAME_tests, from every source file under tests/NAME. Further arguments are the libraries it uses.
function(add_folder_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources)
    add_executable(${name}_tests ${sources})
    # As a library's code, which is what the precompiled headers are.
    set_target_properties(${name}_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name}_tests PRIVATE -O0 -fPIC)
    target_precompile_headers(${name}_tests REUSE_FROM test_headers)
    target_link_libraries(${name}_tests PRIVATE GTest::gtest_main ${ARGN})
    add_test(NAME ${name} COMMAND ${name}_tests)
  endif()
endfunction()

add_folder_tests(support warpfrog_support)

add_folder_tests(graph warpfrog_graph)

add_folder_tests(codegen warpfrog_codegen warpfrog_stan warpfrog_toolchain)

add_folder_tests(programs warpfrog_backends warpfrog_stan)
set_source_files_properties(programs/grammar.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAMMAR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/programs/grammar")

add_folder_tests(library warpfrog_library warpfrog_codegen warpfrog_toolchain)
target_sources(library_tests PRIVATE codegen/compiled.cpp)

add_folder_tests(distributions warpfrog_library warpfrog_codegen warpfrog_toolchain)
target_sources(distributions_tests PRIVATE codegen/compiled.cpp library/support.cpp)

add_folder_tests(stan warpfrog_stan)

add_folder_tests(diagnostics warpfrog_diagnostics)

add_folder_tests(toolchain warpfrog_toolchain)

add_folder_tests(backends warpfrog_backends warpfrog_stan warpfrog_formats)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models/examples ${PROJECT_BINARY_DIR}/examples SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/backends/models ${PROJECT_BINARY_DIR}/test-models SYMBOLIC)
# Where NVIDIA's headers are installed, a test compares the project's own declarations with them.
find_package(CUDAToolkit QUIET)
target_include_directories(backends_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_folder_tests(inference warpfrog_inference)

add_folder_tests(integers warpfrog_inference)

add_folder_tests(formats warpfrog_formats)

add_folder_tests(analysis warpfrog_analysis)

add_folder_tests(services warpfrog_services)

add_folder_tests(solvers warpfrog_stan warpfrog_codegen warpfrog_toolchain)
target_sources(solvers_tests PRIVATE codegen/compiled.cpp stan/programs.cpp)

add_subdirectory(fuzz)

# It does its job only in a build by scripts/sanitize.
add_executable(planted sanitize/planted.cpp)
target_compile_options(planted PRIVATE -O0)
target_link_libraries(planted PRIVATE warpfrog_toolchain TBB::tbb)
