add_folder_library(report . warpfrog_analysis)
optimise_lightly(sections/*.cpp report.cpp)

find_path(VEGA_DIR vega-view.min.js PATH_SUFFIXES share/javascript/vega REQUIRED
          DOC "The folder of Vega's modules, from the package libjs-vega")
find_file(VEGA_LICENCE copyright PATH_SUFFIXES share/doc/libjs-vega REQUIRED DOC "Vega's licence")

file(GLOB page_files CONFIGURE_DEPENDS page/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_assets.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DVEGA_DIR=${VEGA_DIR}
          -DVEGA_LICENCE=${VEGA_LICENCE} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page_files} ${VEGA_DIR}/vega-view.min.js ${VEGA_LICENCE}
  COMMENT "Embedding Vega and the report's page"
  VERBATIM)
target_sources(warpfrog_report PRIVATE ${embedded})
