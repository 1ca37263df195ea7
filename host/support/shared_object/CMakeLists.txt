# For a shared library that holds the archives. It exports none of their symbols.
add_library(warpfrog_shared_object OBJECT streams.cpp)
target_link_options(warpfrog_shared_object INTERFACE
  LINKER:--exclude-libs,ALL,--wrap=stdin,--wrap=stdout,--wrap=stderr)
