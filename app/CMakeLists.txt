# The two executables.

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(credence-cli ${cli_sources})
target_link_libraries(credence-cli PRIVATE credence_core CLI11::CLI11)
