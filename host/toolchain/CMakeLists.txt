add_folder_library(toolchain . ${CMAKE_DL_LIBS})
