add_executable(credence-time-model time_model.cpp)
target_link_libraries(credence-time-model PRIVATE credence_core)

add_executable(credence-time-variants time_variants.cpp)
target_link_libraries(credence-time-variants PRIVATE credence_core)

add_executable(credence-time-dense time_dense.cpp)
target_link_libraries(credence-time-dense PRIVATE credence_core)

add_executable(credence-time-search time_search.cpp)
target_link_libraries(credence-time-search PRIVATE credence_core)

if(CREDENCE_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_executable(credence-time-window time_window.cpp)
  target_link_libraries(credence-time-window PRIVATE credence_ui)
  add_executable(credence-time-sweep-page time_sweep_page.cpp)
  target_link_libraries(credence-time-sweep-page PRIVATE credence_ui)
endif()
