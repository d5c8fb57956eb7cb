# An outside project: the semipic program with one more deposit.
cmake_minimum_required(VERSION 3.22)
project(my_semipic LANGUAGES CXX)
find_package(semipic REQUIRED)

add_executable(my_semipic main.cpp)
target_link_libraries(my_semipic PRIVATE semipic::semipic)
