# An outside project: the semipic program with more entries in its registry, and a program that steps a run.
cmake_minimum_required(VERSION 3.22)
project(my_semipic LANGUAGES CXX)
find_package(semipic REQUIRED)

add_executable(my_semipic main.cpp)
target_link_libraries(my_semipic PRIVATE semipic::semipic)
semipic_add_sources(my_semipic jacobi_kernels.cpp lane_deposit_gpu.cpp)

add_executable(beam beam.cpp)
target_link_libraries(beam PRIVATE semipic::semipic)
