# The Python package, as python/warpfrog in the build folder. Only pip installs it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/warpfrog)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# A nanobind domain of its own keeps the module's exceptions apart from those of other nanobind modules.
nanobind_add_module(warpfrog_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN warpfrog ${sources})
target_link_libraries(warpfrog_python PRIVATE warpfrog_services warpfrog_shared_object)
set_target_properties(warpfrog_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_source_files_properties(module.cpp netcdf.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpfrog warpfrog/*.py* warpfrog/py.typed)
foreach(file ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/warpfrog/${file} ${package}/${file} SYMBOLIC)
endforeach()

# Type checkers cannot ask the module for the commands' keywords, so the build writes them out.
set(stub_inputs ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${CMAKE_CURRENT_SOURCE_DIR}/warpfrog/_commands.py)
set_target_properties(warpfrog_python PROPERTIES LINK_DEPENDS "${stub_inputs}")
add_custom_command(TARGET warpfrog_python POST_BUILD COMMAND ${Python_EXECUTABLE} ${stub_inputs} ${package})

if(SKBUILD)
  include(wheel.cmake)
endif()
