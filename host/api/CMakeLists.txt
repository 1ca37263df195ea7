# The library is shared, so that it brings HDF5, CUDA's runtime and the rest with it, and so that a process
# has one current graph. It exports only what include/ declares.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfrog_api SHARED ${sources})
add_library(warpfrog::warpfrog ALIAS warpfrog_api)
set_target_properties(warpfrog_api PROPERTIES
  OUTPUT_NAME warpfrog
  EXPORT_NAME warpfrog
  DEFINE_SYMBOL WARPFROG_BUILDING_LIBRARY
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(warpfrog_api PUBLIC cxx_std_20)
target_include_directories(warpfrog_api PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(warpfrog_api PRIVATE warpfrog_services warpfrog_shared_object)
target_precompile_headers(warpfrog_api REUSE_FROM product_headers)
# RapidJSON 1.1.0 has an unused member that Clang 19 rejects once it parses it.
set_source_files_properties(commands.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
# Worker threads outlive a run, so the library must never be unloaded.
target_link_options(warpfrog_api PRIVATE LINKER:-z,nodelete,--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/warpfrog)
install(TARGETS warpfrog)
install(TARGETS warpfrog_api EXPORT warpfrog)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/warpfrog TYPE INCLUDE)
install(EXPORT warpfrog NAMESPACE warpfrog:: FILE warpfrogConfig.cmake DESTINATION ${package})
write_basic_package_version_file(warpfrogConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpfrogConfigVersion.cmake DESTINATION ${package})
optimise_lightly(*.cpp)
