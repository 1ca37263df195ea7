option(WARPFROG_DEVICE_DIAGNOSTICS "Compile the diagnostics for the GPU too, where there is an nvcc" ON)
# Machine code also runs on later cards of the same major version, so these five reach from the T4 to the RTX 5090.
set(WARPFROG_SUMMARY_GPUS "sm_75;sm_80;sm_90;sm_100;sm_120" CACHE STRING
    "GPUs that get machine code, if nvcc knows them; the others compile PTX on first use")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfrog_diagnostics STATIC
  ${sources} systems/arena.cpp systems/host.cpp systems/host_loo.cpp systems/host_sort.cpp)
target_link_libraries(warpfrog_diagnostics PUBLIC fmt::fmt TBB::tbb PRIVATE Eigen3::Eigen warpfrog_support)
set_source_files_properties(systems/host.cpp systems/host_loo.cpp systems/host_sort.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fopenmp-simd;-fno-trapping-math;-fno-math-errno"
  COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)

if(WARPFROG_DEVICE_DIAGNOSTICS)
  find_package(CUDAToolkit 12 QUIET)
endif()

if(WARPFROG_DEVICE_DIAGNOSTICS AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cudart_static)
  # A command in place of CMake's CUDA language, which knows C++20 only from 3.25.2. Machine code for every GPU
  # comes from one PTX, so the slow front end runs once.
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  set(gpus compute_75)
  foreach(gpu IN LISTS WARPFROG_SUMMARY_GPUS)
    if(known MATCHES "${gpu}\n")
      string(APPEND gpus ,${gpu})
    endif()
  endforeach()
  add_custom_command(
    OUTPUT device.o
    COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O1 -DNDEBUG --extended-lambda
            -arch=compute_75 -code=${gpus} -Xcompiler=-fPIC,-fvisibility=hidden -I${PROJECT_SOURCE_DIR}
            -MD -MF device.d -c ${CMAKE_CURRENT_SOURCE_DIR}/systems/device.cu -o device.o
    DEPENDS systems/device.cu
    DEPFILE device.d
    VERBATIM)
  target_sources(warpfrog_diagnostics PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/device.o)
  target_link_libraries(warpfrog_diagnostics PUBLIC CUDA::cudart_static)
  target_include_directories(warpfrog_diagnostics SYSTEM PRIVATE ${CUDAToolkit_TARGET_DIR}/include/cccl)
  target_compile_definitions(warpfrog_diagnostics INTERFACE WARPFROG_DEVICE_DIAGNOSTICS)
else()
  target_sources(warpfrog_diagnostics PRIVATE systems/no_device.cpp)
endif()
