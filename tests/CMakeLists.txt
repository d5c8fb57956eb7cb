# Each folder here with a CMakeLists.txt adds its own tests.
find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_LESS 3)
  add_library(semipic_test_main STATIC support/main.cpp)
  target_link_libraries(semipic_test_main PUBLIC Catch2::Catch2 semipic_core)
  target_compile_options(semipic_test_main PRIVATE -O0)
else()
  add_library(semipic_test_main INTERFACE)
  target_link_libraries(semipic_test_main INTERFACE Catch2::Catch2WithMain semipic_core)
endif()

# semipic_test(NAME LIBRARIES...) builds the folder's sources as one program and one CTest test.
function(semipic_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE semipic_test_main ${ARGN})
  target_compile_options(test_${name} PRIVATE -O0)
  target_compile_definitions(test_${name} PRIVATE SEMIPIC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# Lets MPI start more ranks than a small machine has cores. Containers run as root.
set(mpi_environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# semipic_gpu_test(NAME COMMAND...) adds NAME_gpu, which runs on a GPU or is reported as skipped.
function(semipic_gpu_test name)
  add_test(NAME ${name}_gpu COMMAND ${ARGN})
  set_tests_properties(${name}_gpu PROPERTIES ENVIRONMENT "${mpi_environment};SEMIPIC_TEST_BACKEND=gpu"
                       SKIP_REGULAR_EXPRESSION "SKIPPED for want of a GPU" LABELS gpu)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
