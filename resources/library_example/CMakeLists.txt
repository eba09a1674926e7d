cmake_minimum_required(VERSION 3.25)
project(Fit LANGUAGES CXX)

find_package(Credence 0.1 REQUIRED)

add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE Credence::credence)
