cmake_minimum_required(VERSION 3.22)
project(semipic VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SEMIPIC_TESTS "Build the tests" ON)
set(SEMIPIC_GPU auto CACHE STRING "GPU backend: auto, cuda, hip or none; emulated is for tests")

find_package(OpenMP REQUIRED COMPONENTS CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_library(MUPARSER_LIBRARY muparser REQUIRED)
find_path(MUPARSER_INCLUDE_DIR muParser.h REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

include(lib/cmake/gpu.cmake)
include(lib/cmake/modules.cmake)

# Each module lists what it may include; tests/structure checks the sources against the same order.
semipic_module(exec lib/exec USES semipic_core)
semipic_module(data lib/data USES semipic_exec)
semipic_module(comm lib/comm USES semipic_data PRIVATE MPI::MPI_CXX)
semipic_module(maxwell lib/maxwell USES semipic_comm)
semipic_module(particles lib/particles USES semipic_comm)
semipic_module(diagnostics lib/diagnostics USES semipic_comm)
semipic_module(registry lib/registry USES semipic_maxwell semipic_particles semipic_diagnostics)
semipic_module(step lib/step USES semipic_registry)
semipic_module(case lib/case GLUE USES semipic_diagnostics nlohmann_json::nlohmann_json
               PRIVATE ${MUPARSER_LIBRARY} INCLUDES ${MUPARSER_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
semipic_module(load lib/load GLUE USES semipic_case INCLUDES ${RANDOM123_INCLUDE_DIR})
# A parallel HDF5's headers include MPI's.
semipic_module(io lib/io GLUE USES semipic_comm nlohmann_json::nlohmann_json
               PRIVATE HDF5::HDF5 MPI::MPI_CXX ZLIB::ZLIB Threads::Threads)
semipic_module(reference reference USES semipic_core)
semipic_module(run lib/run GLUE USES semipic_step semipic_load semipic_io semipic_diagnostics semipic_reference)
include(lib/cmake/build_info.cmake)
semipic_module(strategies strategies USES semipic_step semipic_case)
include(strategies/solver/petsc.cmake)
semipic_module(verify experiments/app/verify GLUE USES semipic_run)
semipic_module(campaign experiments/app/campaign GLUE USES semipic_run)
semipic_module(ceilings experiments/app/ceilings USES semipic_strategies)
semipic_module(cli experiments/app/cli GLUE USES semipic_ceilings semipic_campaign semipic_verify PRIVATE CLI11::CLI11)

# Names that programs written against release 1 link.
semipic_released_target(strategy semipic_step)
semipic_released_target(setup semipic_load)
semipic_released_target(driver semipic_run)
semipic_released_target(matrix semipic_campaign)

add_executable(semipic experiments/app/main.cpp)
target_link_libraries(semipic PRIVATE semipic_cli semipic_strategies)

if(NOT SEMIPIC_GPU_BACKEND STREQUAL "emulated")
  include(lib/cmake/install.cmake)
endif()

if(SEMIPIC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
