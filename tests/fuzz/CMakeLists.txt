add_library(fuzz_targets STATIC checkpoint.cpp data.cpp entry.cpp fit.cpp mutator.cpp program.cpp targets.cpp)
target_link_libraries(fuzz_targets PUBLIC warpfrog_analysis)
target_compile_options(fuzz_targets PRIVATE -O0)

add_executable(fuzz_tests seeds_test.cpp)
target_compile_options(fuzz_tests PRIVATE -O0)
target_link_libraries(fuzz_tests PRIVATE GTest::gtest_main fuzz_targets)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/seeds ${PROJECT_BINARY_DIR}/fuzz-seeds SYMBOLIC)
add_test(NAME fuzz COMMAND fuzz_tests WORKING_DIRECTORY ${PROJECT_BINARY_DIR})

if(WARPFROG_SANITIZE STREQUAL "address")
  # The sanitized tests share these libraries. Tracing the comparisons of numerical code would only slow both.
  target_compile_options(warpfrog_stan PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(warpfrog_formats PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(warpfrog_library PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  set_target_properties(warpfrog_stan warpfrog_formats PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  add_executable(fuzzer EXCLUDE_FROM_ALL entry.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
