# A project of its own, since only clang has libFuzzer and the readers need no MPI, HDF5 or OpenMP.
cmake_minimum_required(VERSION 3.22)
project(semipic_fuzz LANGUAGES CXX)

find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_library(MUPARSER_LIBRARY muparser REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../../..)
file(GLOB readers CONFIGURE_DEPENDS ${root}/lib/case/*.cpp ${root}/lib/load/*.cpp)
list(FILTER readers EXCLUDE REGEX "(load_[a-z]+|species_loader|lattice)\\.cpp$")
add_executable(readers_fuzz readers_fuzz.cpp ${readers} ${root}/experiments/app/campaign/matrix_file.cpp)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_features(readers_fuzz PRIVATE cxx_std_20)
target_compile_options(readers_fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_include_directories(readers_fuzz PRIVATE ${root})
target_link_options(readers_fuzz PRIVATE ${sanitizers})
target_link_libraries(readers_fuzz PRIVATE nlohmann_json::nlohmann_json fmt::fmt ${MUPARSER_LIBRARY})
set_target_properties(readers_fuzz PROPERTIES BUILD_RPATH "$ORIGIN")
