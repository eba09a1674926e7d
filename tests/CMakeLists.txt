find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
find_package(rapidcheck REQUIRED)

# Every *_test.cpp is one Qt Test program, named after its path: core/ops/graph_test.cpp is core_ops_graph_test.
function(credence_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*_test.cpp)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "\\.cpp$" "" name ${source})
    string(REPLACE "/" "_" name ${name})
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE credence_test_support ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES
      TIMEOUT 300 ENVIRONMENT "QT_QPA_PLATFORM=offscreen;RC_PARAMS=seed=1")
  endforeach()
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(credence_test_support STATIC ${support})
target_link_libraries(credence_test_support PUBLIC credence_core Qt6::Test rapidcheck)
# Test code gains nothing from optimisation and compiles in half the time without it.
target_compile_options(credence_test_support PUBLIC -O0)
target_compile_definitions(credence_test_support PUBLIC
  CREDENCE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CREDENCE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

credence_add_tests(core)
credence_add_tests(app)
add_dependencies(app_arrays_test credence-cli)
add_dependencies(app_cli_test credence-cli)
add_dependencies(app_summary_test credence-cli)
add_dependencies(app_sweep_test credence-cli)
add_dependencies(app_slurm_test credence-cli)
set_tests_properties(app_slurm_test PROPERTIES SKIP_REGULAR_EXPRESSION "Slurm is not installed")
add_subdirectory(benchmarks)

if(CREDENCE_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_library(credence_ui_test_support STATIC ui/support/desktop.cpp)
  target_link_libraries(credence_ui_test_support PUBLIC credence_test_support credence_ui)
  add_dependencies(credence_ui_test_support credence-cli)
  credence_add_tests(ui credence_ui_test_support)
  add_dependencies(ui_plots_test credence)
endif()
