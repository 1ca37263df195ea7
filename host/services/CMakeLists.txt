add_folder_library(services . warpfrog_report)
optimise_lightly(*.cpp)
