# Three ways to build faster: ccache, precompiled headers and lighter optimisation.
find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, the wheel's build folder shares the entries of build/. The inode cache saves hashing
  # the precompiled headers for every source.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  # Clang's precompiled headers hold the path of the folder that made them, which may be gone on a cache hit.
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
  endif()
endif()

# Makes a target NAME that precompiles the common standard headers and any further arguments. Other targets use
# them with REUSE_FROM.
function(add_precompiled_headers name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional>
    <set> <span> <stdexcept> <stop_token> <string> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

add_precompiled_headers(product_headers)

# For sources that run once for each command, and not for each draw. They compile a quarter faster at -O1.
function(optimise_lightly)
  file(GLOB_RECURSE sources ${ARGN})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
endfunction()
