# Generates the two sources of lib/run/build_info.hpp. Every build runs this file as a script to write the one with
# the revision, which changes only when the revision does. The other holds what the configuration has fixed.
if(CMAKE_SCRIPT_MODE_FILE)
  set(revision unknown)
  if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${SOURCE}
                    OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(described)
      set(revision ${described})
    endif()
  endif()
  file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "lib/run/build_info.hpp"
const char* semipic::version() { return "@VERSION@"; }
const char* semipic::revision() { return "@revision@"; }
]])
  return()
endif()

set(build_info ${PROJECT_BINARY_DIR}/build_info.cpp)
set(compilers "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
get_target_property(host_options semipic_core INTERFACE_COMPILE_OPTIONS)
string(REGEX MATCH "-march=[a-z0-9-]+" host_architecture "${host_options}")
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${host_architecture} ${OpenMP_CXX_FLAGS} ${SEMIPIC_MATH_OPTION})
list(JOIN flags " " flags)
if(SEMIPIC_GPU_BACKEND STREQUAL "cuda")
  string(APPEND compilers ", CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
  string(JOIN " " flags "${flags}, CUDA" ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} for ${CMAKE_CUDA_ARCHITECTURES})
elseif(SEMIPIC_GPU_BACKEND STREQUAL "hip")
  string(JOIN " " flags "${flags}, HIP" ${SEMIPIC_HIP_OPTIONS} for ${SEMIPIC_HIP_ARCHITECTURE})
endif()
set(build_settings ${PROJECT_BINARY_DIR}/build_settings.cpp)
set(petsc "")
if(TARGET semipic_petsc)
  set(petsc "{\"PETSc\", \"${PETSC_VERSION}\"},")
endif()
file(CONFIGURE OUTPUT ${build_settings} @ONLY CONTENT [[
#include "lib/run/build_info.hpp"
const char* semipic::compiler() { return "@compilers@"; }
const char* semipic::build_type() { return "@CMAKE_BUILD_TYPE@"; }
const char* semipic::build_flags() { return R"flags(@flags@)flags"; }
std::vector<semipic::Library> semipic::built_with() {
  return {@petsc@ {"HDF5", "@HDF5_VERSION@"}, {"OpenMP", "@OpenMP_CXX_VERSION@"}, {"zlib", "@ZLIB_VERSION_STRING@"},
          {"fmt", "@fmt_VERSION@"}, {"nlohmann_json", "@nlohmann_json_VERSION@"}};
}
]])
add_custom_target(semipic_revision BYPRODUCTS ${build_info} COMMENT "Reading the revision" VERBATIM
                  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
                          -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_FILE})
target_sources(semipic_run PRIVATE ${build_info} ${build_settings})
add_dependencies(semipic_run semipic_revision)
# Apart, since they differ between commits and between builds that can otherwise share their objects.
set_source_files_properties(${build_info} ${build_settings} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
