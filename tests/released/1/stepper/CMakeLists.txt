# A program of release 1 that steps a Simulation itself, and links the libraries by their own names.
cmake_minimum_required(VERSION 3.22)
project(stepper LANGUAGES CXX)
find_package(semipic 0.1 REQUIRED)

add_executable(stepper main.cpp)
target_link_libraries(stepper PRIVATE semipic::semipic_run semipic::semipic_setup semipic::semipic_strategies
                                      semipic::semipic_driver)
