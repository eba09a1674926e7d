cmake_minimum_required(VERSION 3.25)
project(Credence VERSION 0.1.0 LANGUAGES CXX)

option(CREDENCE_WINDOW "Build the window" ON)
option(CREDENCE_TESTS "Build the tests and benchmarks" ON)
option(CREDENCE_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" ON)

include(cmake/Toolchain.cmake)

add_subdirectory(core)
if(CREDENCE_WINDOW)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
if(CREDENCE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
