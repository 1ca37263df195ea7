# Three ways to build faster: ccache, precompiled headers and unity builds.
find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, the wheel's build folder shares the entries of build/.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1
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

# Most of a file's compile time goes to templates that its neighbours instantiate too, so a folder compiles in half
# the time as one unit. The names in a folder's anonymous namespaces must therefore differ.
option(WARPFROG_UNITY "Compile each folder as one unit. OFF builds slower at first, but faster after an edit" OFF)

# Groups the sources of this project's targets, in DIRECTORY and below, by their folders. CMake compiles a source
# alone if it has options of its own.
function(unite_folders directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^warpfrog_|_(tests|helpers|targets)$")
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
      cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
      if(NOT is_generated)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} DIRECTORY ${directory} PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    unite_folders(${subdirectory})
  endforeach()
endfunction()
