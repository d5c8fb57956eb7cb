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

# GLUE marks a module whose host code is not hot: it is optimised lightly, and compiled as one unit, so that the
# JSON and format templates are instantiated once. Its files must not reuse a private name.
function(semipic_module name folder)
  cmake_parse_arguments(MODULE "GLUE" "" "USES;PRIVATE;INCLUDES" ${ARGN})
  set(target semipic_${name})
  set_property(GLOBAL APPEND PROPERTY SEMIPIC_MODULES ${target})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_module\\.cpp$")
  add_library(${target} STATIC)
  semipic_add_sources(${target} ${sources})
  if(MODULE_GLUE)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${SEMIPIC_UNITY} UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
    # A source with options of its own stays out of the unit.
    list(FILTER sources INCLUDE REGEX "_kernels\\.cpp$")
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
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
