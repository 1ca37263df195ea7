find_package(HDF5 REQUIRED COMPONENTS C HL)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

# Debian's shared HDF5 loads curl and its thirty libraries, which would take longer than a small run.
# From the archives the linker takes only what is used.
set(hdf5_libraries ${HDF5_HL_LIBRARIES} ${HDF5_C_LIBRARIES})
list(TRANSFORM hdf5_libraries REPLACE "(libhdf5[a-z_]*|libz)\\.so$" "\\1.a")

add_folder_library(formats . warpfrog_inference ${hdf5_libraries} ${UTF8PROC_LIBRARY})
target_include_directories(warpfrog_formats SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${RAPIDJSON_INCLUDE_DIR})
target_compile_definitions(warpfrog_formats PUBLIC WARPFROG_VERSION="${PROJECT_VERSION}")
target_link_options(warpfrog_formats INTERFACE LINKER:--as-needed)
# RapidJSON 1.1.0 has an unused member that Clang 19 rejects once it parses it.
set_source_files_properties(fit/settings.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
