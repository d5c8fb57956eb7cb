# SEMIPIC_GPU=emulated: the host compiler builds the GPU sources against the stand-ins in vendor/, as CUDA at
# 32 lanes or as HIP at 64. The other sources are compiled as in any GPU build, so ccache shares them.
set(SEMIPIC_EMULATED_LANES 32 CACHE STRING "32 for NVIDIA's warps and tiles, or 64 for AMD's")
if(SEMIPIC_EMULATED_LANES EQUAL 32)
  set(vendor -D__CUDACC__ -D__CUDA_ARCH__=900 -include cuda_runtime.h)
elseif(SEMIPIC_EMULATED_LANES EQUAL 64)
  set(vendor -D__HIPCC__ -D__HIP_DEVICE_COMPILE__ -include hip/hip_runtime.h)
else()
  message(FATAL_ERROR "SEMIPIC_EMULATED_LANES is \"${SEMIPIC_EMULATED_LANES}\"; choose 32 or 64")
endif()
set(SEMIPIC_EMULATOR_OPTIONS -I${CMAKE_CURRENT_LIST_DIR}/vendor ${vendor} -DSEMIPIC_EMULATED_LANES=${SEMIPIC_EMULATED_LANES}
    -Og -fno-strict-aliasing -Wno-unknown-pragmas)

find_package(Boost CONFIG REQUIRED COMPONENTS context)
add_library(semipic_emulator STATIC ${CMAKE_CURRENT_LIST_DIR}/scheduler.cpp)
target_include_directories(semipic_emulator PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(semipic_emulator PRIVATE Boost::context)
set(SEMIPIC_GPU_RUNTIME semipic_emulator)
