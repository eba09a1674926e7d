# The two executables.

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(credence-cli ${cli_sources})
target_link_libraries(credence-cli PRIVATE credence_core CLI11::CLI11)
target_precompile_headers(credence-cli PRIVATE ${PROJECT_SOURCE_DIR}/core/precompiled.h)

if(CREDENCE_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_executable(credence window/main.cpp window/export_commands.cpp)
  target_link_libraries(credence PRIVATE credence_ui)
  # The window starts its runs as credence-cli processes.
  add_dependencies(credence credence-cli)
endif()
