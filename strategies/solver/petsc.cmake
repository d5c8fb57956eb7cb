# The PETSc plug-in, where PETSc is found. It lies in lib/semipic beside bin, both here and once installed.
option(SEMIPIC_PETSC "Build the PETSc plug-in if PETSc is found" ON)
find_package(PkgConfig QUIET)
if(SEMIPIC_PETSC AND PkgConfig_FOUND)
  pkg_search_module(PETSC QUIET IMPORTED_TARGET PETSc>=3.18 petsc>=3.18)
endif()
if(NOT TARGET PkgConfig::PETSC)
  message(STATUS "semipic PETSc plug-in: not built")
  return()
endif()

# A complex or single-precision PETSc, or one whose interface has changed, costs the plug-in and not the build.
file(WRITE ${PROJECT_BINARY_DIR}/petsc_probe.cpp "#include \"${CMAKE_CURRENT_LIST_DIR}/petsc_module.cpp\"\nint main() {}\n")
if(NOT SEMIPIC_PETSC_COMPILES)
  try_compile(SEMIPIC_PETSC_COMPILES ${PROJECT_BINARY_DIR}/petsc_probe ${PROJECT_BINARY_DIR}/petsc_probe.cpp
              CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR} LINK_LIBRARIES PkgConfig::PETSC MPI::MPI_CXX
              OUTPUT_VARIABLE petsc_log)
endif()
if(NOT SEMIPIC_PETSC_COMPILES)
  string(REGEX MATCH "error[^\n]*" petsc_error "${petsc_log}")
  message(WARNING "The PETSc plug-in is left out, since it does not build with PETSc ${PETSC_VERSION}: ${petsc_error}")
  return()
endif()

message(STATUS "semipic PETSc plug-in: PETSc ${PETSC_VERSION}")
add_library(semipic_petsc MODULE ${CMAKE_CURRENT_LIST_DIR}/petsc_module.cpp)
target_include_directories(semipic_petsc PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(semipic_petsc PRIVATE PkgConfig::PETSC MPI::MPI_CXX)
set_target_properties(semipic_petsc PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/semipic)
add_dependencies(semipic_strategies semipic_petsc)
install(TARGETS semipic_petsc LIBRARY DESTINATION lib/semipic)
