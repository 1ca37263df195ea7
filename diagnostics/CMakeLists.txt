add_folder_library(diagnostics . TBB::tbb)
