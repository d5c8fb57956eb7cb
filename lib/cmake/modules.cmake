# A module is a folder and a static library. A file's name says how it is compiled (sources.cmake), and a
# *_module.cpp is built apart, as a plug-in that is loaded at run time.
add_library(semipic_core INTERFACE)
target_include_directories(semipic_core INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/api>)
target_compile_features(semipic_core INTERFACE cxx_std_20)
target_link_libraries(semipic_core INTERFACE OpenMP::OpenMP_CXX fmt::fmt ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # AVX2 is the floor; the SIMD kernels pick AVX-512 at run time.
  target_compile_options(semipic_core INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=x86-64-v3>)
endif()
if(NOT SEMIPIC_GPU_BACKEND STREQUAL "none")
  target_compile_definitions(semipic_core INTERFACE SEMIPIC_WITH_GPU)
  target_link_libraries(semipic_core INTERFACE ${SEMIPIC_GPU_RUNTIME})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Werror=switch;-Wno-psabi;-Wno-missing-field-initializers;-fno-math-errno>")

# Reading the standard headers takes a GPU compiler longer than most kernel files do, so it gets a module's in one.
# Each names its table Kernels.
function(semipic_add_joined_kernels target)
  set(text "")
  foreach(source IN LISTS ARGN)
    get_filename_component(stem ${source} NAME_WE)
    string(APPEND text "#define Kernels ${stem}_table\n#include \"${source}\"\n#undef Kernels\n")
  endforeach()
  set(joined ${PROJECT_BINARY_DIR}/gpu/${target}_kernels.cpp)
  file(CONFIGURE OUTPUT ${joined} CONTENT "${text}")
  semipic_add_gpu_source(${target} ${joined})
  target_sources(${target} PRIVATE ${ARGN})
endfunction()

# A module's host code is compiled as one unit, so that templates are instantiated once, and its files must not
# reuse a private name. The CPU's kernels stay apart, and so does all of a module that is marked APART.
# GLUE marks a module whose host code is not hot, and is optimised lightly.
function(semipic_module name folder)
  cmake_parse_arguments(MODULE "GLUE;APART" "" "USES;PRIVATE;INCLUDES" ${ARGN})
  set(target semipic_${name})
  set_property(GLOBAL APPEND PROPERTY SEMIPIC_MODULES ${target})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_module\\.cpp$")
  set(kernels ${sources})
  list(FILTER kernels INCLUDE REGEX "_kernels\\.cpp$")
  add_library(${target} STATIC)
  if(SEMIPIC_UNITY AND NOT MODULE_APART AND kernels AND SEMIPIC_GPU_BACKEND MATCHES "cuda|hip")
    list(REMOVE_ITEM sources ${kernels})
    semipic_add_joined_kernels(${target} ${kernels})
  endif()
  semipic_add_sources(${target} ${sources})
  if(SEMIPIC_UNITY AND NOT MODULE_APART)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    get_target_property(apart ${target} SOURCES)
    list(FILTER apart INCLUDE REGEX "_(kernels|gpu|cpu)\\.cpp(\\.cu)?$")
    set_source_files_properties(${apart} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  if(MODULE_GLUE)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
  endif()
  target_link_libraries(${target} PUBLIC ${MODULE_USES} PRIVATE ${MODULE_PRIVATE})
  target_include_directories(${target} SYSTEM PRIVATE ${MODULE_INCLUDES})
endfunction()

# Keeps the name of a library whose code has moved into `home`.
function(semipic_released_target name home)
  add_library(semipic_${name} INTERFACE)
  target_link_libraries(semipic_${name} INTERFACE ${home})
  set_property(GLOBAL APPEND PROPERTY SEMIPIC_MODULES semipic_${name})
endfunction()
