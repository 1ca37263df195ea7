add_folder_library(graph graph)
add_folder_library(codegen codegen warpfrog_graph)
add_folder_library(library library warpfrog_graph)
add_folder_library(stan stan warpfrog_library)
