cmake_minimum_required(VERSION 3.22)
project(warpfrog VERSION 0.3.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(WARPFROG_TESTS "Build the tests and benchmarks" ON)
option(WARPFROG_PYTHON "Build the Python package, for a Python_EXECUTABLE that has nanobind" OFF)

find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-psabi>")
include(cmake/quick_builds.cmake)

# Makes the library warpfrog_NAME from the sources under FOLDER, apart from the subfolder named by EXCEPT.
# Further arguments are the libraries it uses.
function(add_folder_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/${given_EXCEPT}/[^/]*$")
  endif()
  add_library(warpfrog_${name} STATIC ${sources})
  target_link_libraries(warpfrog_${name} PUBLIC fmt::fmt ${given_UNPARSED_ARGUMENTS})
  target_precompile_headers(warpfrog_${name} REUSE_FROM product_headers)
endfunction()

add_subdirectory(models)
add_subdirectory(diagnostics)
add_subdirectory(host)

if(WARPFROG_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
