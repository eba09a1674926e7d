# The two executables, and the manual page of one.

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(credence_commands STATIC ${cli_sources})
target_link_libraries(credence_commands PUBLIC credence_core PRIVATE CLI11::CLI11)
target_precompile_headers(credence_commands PRIVATE ${PROJECT_SOURCE_DIR}/core/precompiled.h)
add_executable(credence-cli cli/main.cpp)
target_link_libraries(credence-cli PRIVATE credence_commands)

add_executable(credence-write-manual manual/main.cpp)
set_target_properties(credence-write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(credence-write-manual PRIVATE credence_commands)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/credence-cli.1
  COMMAND credence-write-manual ${PROJECT_BINARY_DIR}/credence-cli.1 DEPENDS credence-write-manual VERBATIM)
add_custom_target(credence_manual ALL DEPENDS ${PROJECT_BINARY_DIR}/credence-cli.1)

if(CREDENCE_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_executable(credence window/main.cpp window/export_commands.cpp)
  target_link_libraries(credence PRIVATE credence_ui)
  # The window starts its runs as credence-cli processes.
  add_dependencies(credence credence-cli)
endif()
