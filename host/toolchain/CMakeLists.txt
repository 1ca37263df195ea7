add_folder_library(toolchain . warpfrog_support ${CMAKE_DL_LIBS})

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.hpp)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${kernel_headers}
  COMMENT "Embedding kernels/"
  VERBATIM)
target_sources(warpfrog_toolchain PRIVATE ${embedded})
