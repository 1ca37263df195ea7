add_folder_library(support . EXCEPT shared_object)
add_subdirectory(shared_object)
