# semipic_add_sources(TARGET FILE...) adds sources to a target, and compiles each as its name says:
#   *_kernels.cpp  for the CPU and for the GPU    *_gpu.cpp  for the GPU alone    any other  for the CPU
# The tree and the installed package share this file. Either sets SEMIPIC_GPU_BACKEND, and that backend's
# settings, first.

# The "unsafe" atomics are the hardware's own, which work on device memory; the default is a compare-and-swap loop.
set(SEMIPIC_HIP_OPTIONS -O3 -munsafe-fp-atomics CACHE INTERNAL "")

# CMake enables a language only outside functions, so this and semipic_add_sources are macros.
macro(semipic_enable_cuda)
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES "${SEMIPIC_CUDA_ARCHITECTURES}" CACHE STRING "CUDA architectures, 80 or later")
    endif()
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND CUDAToolkit_NVCC_EXECUTABLE)
      set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
    endif()
    enable_language(CUDA)
  endif()
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake before 3.25.2 does not know nvcc's flag
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endmacro()

# A file that includes the source stands in for it, so that one source can be compiled twice.
function(semipic_add_gpu_source target source)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
  string(REPLACE "../" "up/" relative ${relative})
  set(stem ${PROJECT_BINARY_DIR}/gpu/${target}/${relative})
  set(text "#include \"${source}\"\n")
  if(SEMIPIC_GPU_BACKEND STREQUAL "cuda")
    file(CONFIGURE OUTPUT ${stem}.cu CONTENT "${text}")
    target_sources(${target} PRIVATE ${stem}.cu)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
    # semipic_core brings the static runtime, which lets a program start on a machine with no driver.
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
    get_target_property(architectures ${target} CUDA_ARCHITECTURES)
    if(architectures MATCHES "NOTFOUND$")  # the target was made before the language was enabled
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
  elseif(SEMIPIC_GPU_BACKEND STREQUAL "hip")
    # hipcc is called directly, because CMake's own HIP support does not work with Debian's packages.
    set(folders "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
    list(TRANSFORM SEMIPIC_HIP_ARCHITECTURE PREPEND --offload-arch= OUTPUT_VARIABLE offloads)
    list(JOIN SEMIPIC_HIP_ARCHITECTURE " " names)
    file(CONFIGURE OUTPUT ${stem}.hip CONTENT "#define SEMIPIC_HIP_ARCHITECTURES \"${names}\"\n${text}")
    add_custom_command(
      OUTPUT ${stem}.o DEPENDS ${source} DEPFILE ${stem}.d COMMENT "Building HIP object ${relative}"
      VERBATIM COMMAND_EXPAND_LISTS
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${SEMIPIC_HIPCC} -std=c++20 -fPIC ${SEMIPIC_HIP_OPTIONS}
              ${offloads} "-I$<JOIN:${folders},;-I>"
              "-D$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,;-D>"
              -MD -MF ${stem}.d -c ${stem}.hip -o ${stem}.o)
    target_sources(${target} PRIVATE ${stem}.o)
  elseif(SEMIPIC_GPU_BACKEND STREQUAL "emulated")
    file(CONFIGURE OUTPUT ${stem} CONTENT "${text}")
    target_sources(${target} PRIVATE ${stem})
    set_source_files_properties(${stem} PROPERTIES COMPILE_OPTIONS "${SEMIPIC_EMULATOR_OPTIONS}")
  endif()
endfunction()

macro(semipic_add_sources target)
  foreach(semipic_source ${ARGN})
    get_filename_component(semipic_source "${semipic_source}" ABSOLUTE)
    if(semipic_source MATCHES "_(kernels|gpu)[.]cpp$")
      if(SEMIPIC_GPU_BACKEND STREQUAL "cuda")
        semipic_enable_cuda()
      endif()
      semipic_add_gpu_source(${target} "${semipic_source}")
    endif()
    if(NOT semipic_source MATCHES "_gpu[.]cpp$")
      target_sources(${target} PRIVATE "${semipic_source}")
    endif()
  endforeach()
endmacro()
