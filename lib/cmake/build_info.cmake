# Generates the source of lib/run/build_info.hpp. Every build runs this file as a script, and the
# source is rewritten only when the revision has changed.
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
const char* semipic::compiler() { return "@COMPILER@"; }
]])
  return()
endif()

set(build_info ${PROJECT_BINARY_DIR}/build_info.cpp)
set(compilers "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(SEMIPIC_GPU_BACKEND STREQUAL "cuda")
  string(APPEND compilers ", CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
add_custom_target(semipic_revision BYPRODUCTS ${build_info} COMMENT "Reading the revision" VERBATIM
                  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
                          -DVERSION=${PROJECT_VERSION} -DCOMPILER=${compilers} -P ${CMAKE_CURRENT_LIST_FILE})
target_sources(semipic_run PRIVATE ${build_info})
add_dependencies(semipic_run semipic_revision)
set_source_files_properties(${build_info} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it changes with each commit
