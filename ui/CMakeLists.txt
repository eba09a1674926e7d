find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport Svg)
find_package(QCustomPlotQt6 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(credence_ui STATIC ${sources})
set_target_properties(credence_ui PROPERTIES AUTOMOC ON)
target_link_libraries(credence_ui
  PUBLIC credence_core Qt6::Widgets
  PRIVATE Qt6::Svg $<LINK_ONLY:QCustomPlotQt6::QCustomPlotQt6>)

target_precompile_headers(credence_ui PRIVATE precompiled.h)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resource_files CONFIGURE_DEPENDS
  ${resources}/icons/*.svg ${resources}/theme/*.qss ${resources}/examples/*/*.stan ${resources}/examples/*/*.json
  ${resources}/sweeps/*.stan ${resources}/sweeps/*.json ${resources}/sweeps/*.py ${resources}/tables/*.csv)
qt_add_resources(credence_ui resources PREFIX / BASE ${resources} FILES ${resource_files})

file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
qt_add_resources(credence_ui manual PREFIX / BASE ${PROJECT_SOURCE_DIR} FILES ${manual} ${PROJECT_SOURCE_DIR}/README.md)
