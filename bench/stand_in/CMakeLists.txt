# Stand-ins for NVIDIA's libraries, in the build's folder stand-in/. See stand_in.hpp.
set(folder ${PROJECT_BINARY_DIR}/stand-in)

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp answers/*.cpp)
add_library(stand_in_driver SHARED ${sources})
target_link_libraries(stand_in_driver PRIVATE warpfrog_backends)
target_precompile_headers(stand_in_driver REUSE_FROM product_headers)
set_target_properties(stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${folder})

# A module has no soname, so the loader keeps copies of it apart.
add_library(stand_in_nvrtc MODULE nvrtc.cpp)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.13 LIBRARY_OUTPUT_DIRECTORY ${folder})
target_link_libraries(stand_in_nvrtc PRIVATE ${CMAKE_DL_LIBS})
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libnvrtc.so.13 ${folder}/libnvrtc-builtins.so.13.0 SYMBOLIC)
file(CREATE_LINK libcuda.so.1 ${folder}/libcublas.so.13 SYMBOLIC)

# A program that links this takes its definitions in place of those of diagnostics/systems/device.cu.
add_library(stand_in_card OBJECT summaries.cpp)
target_link_libraries(stand_in_card PRIVATE warpfrog_diagnostics)
target_compile_definitions(stand_in_card PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_include_directories(stand_in_card SYSTEM PRIVATE $<TARGET_PROPERTY:warpfrog_diagnostics,INCLUDE_DIRECTORIES>)
add_library(stand_in INTERFACE)
target_sources(stand_in INTERFACE $<TARGET_OBJECTS:stand_in_card>)
target_link_libraries(stand_in INTERFACE stand_in_driver warpfrog_diagnostics)
add_dependencies(stand_in stand_in_card stand_in_nvrtc)

get_target_property(main_folder warpfrog SOURCE_DIR)
add_executable(warpfrog_stand_in ${main_folder}/main.cpp)
target_link_libraries(warpfrog_stand_in PRIVATE stand_in $<TARGET_PROPERTY:warpfrog,LINK_LIBRARIES>)

file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/stand_in/*_test.cpp)
find_package(GTest REQUIRED)
add_executable(stand_in_tests ${tests})
compile_as_test(stand_in_tests)
target_link_libraries(stand_in_tests PRIVATE stand_in GTest::gtest_main warpfrog_backends warpfrog_stan)
add_test(NAME stand_in COMMAND stand_in_tests)
