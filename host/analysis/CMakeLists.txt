add_folder_library(analysis . warpfrog_formats)
