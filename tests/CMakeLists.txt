find_package(GTest REQUIRED)

add_precompiled_headers(test_headers <gtest/gtest.h>)
target_compile_options(test_headers PRIVATE -O0)
target_link_libraries(test_headers PRIVATE GTest::gtest)

function(compile_as_test target)
  # With -fPIC and not -fPIE, because the precompiled headers are built as a library's code.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -O0 -fPIC)
  target_precompile_headers(${target} REUSE_FROM test_headers)
endfunction()

# Makes NAME_tests from the files *_test.cpp under tests/NAME. Further arguments are the libraries it uses.
# The folder's other sources become the library NAME_helpers, which the tests of other folders may use too.
function(add_folder_tests name)
  file(GLOB_RECURSE helpers CONFIGURE_DEPENDS ${name}/*.cpp)
  set(tests ${helpers})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
  if(helpers)
    add_library(${name}_helpers STATIC ${helpers})
    compile_as_test(${name}_helpers)
    target_link_libraries(${name}_helpers PUBLIC GTest::gtest ${ARGN})
  else()
    add_library(${name}_helpers INTERFACE)
    target_link_libraries(${name}_helpers INTERFACE ${ARGN})
  endif()
  add_executable(${name}_tests ${tests})
  compile_as_test(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main ${name}_helpers)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

add_folder_tests(support warpfrog_support)
add_folder_tests(graph warpfrog_graph)
add_folder_tests(codegen warpfrog_codegen warpfrog_stan warpfrog_toolchain)
add_folder_tests(programs warpfrog_backends warpfrog_stan)
add_folder_tests(library codegen_helpers)
add_folder_tests(distributions library_helpers)
add_folder_tests(stan warpfrog_stan)
add_folder_tests(solvers stan_helpers codegen_helpers)
add_folder_tests(diagnostics warpfrog_diagnostics)
add_folder_tests(toolchain warpfrog_toolchain)
add_folder_tests(backends warpfrog_backends warpfrog_stan warpfrog_formats)
add_folder_tests(inference warpfrog_inference)
add_folder_tests(integers warpfrog_inference)
add_folder_tests(formats warpfrog_formats)
add_folder_tests(analysis warpfrog_analysis)
add_folder_tests(services warpfrog_services)

# It runs a sampler for millions of transitions.
set_source_files_properties(backends/calibration.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(programs/grammar.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAMMAR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/programs/grammar")
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models/examples ${PROJECT_BINARY_DIR}/examples SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/backends/models ${PROJECT_BINARY_DIR}/test-models SYMBOLIC)
# Where NVIDIA's headers are installed, a test compares the project's own declarations with them.
find_package(CUDAToolkit QUIET)
target_include_directories(backends_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(fuzz)

# It does its job only in a build by scripts/sanitize.
add_executable(planted sanitize/planted.cpp)
target_compile_options(planted PRIVATE -O0)
target_link_libraries(planted PRIVATE warpfrog_toolchain TBB::tbb)
