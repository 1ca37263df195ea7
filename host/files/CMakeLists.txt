add_folder_library(files .)
