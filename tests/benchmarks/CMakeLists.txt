add_executable(credence-time-model time_model.cpp)
target_link_libraries(credence-time-model PRIVATE credence_core)

add_executable(credence-time-variants time_variants.cpp)
target_link_libraries(credence-time-variants PRIVATE credence_core)
if(CREDENCE_WINDOW)
  add_executable(credence-time-window time_window.cpp)
  target_link_libraries(credence-time-window PRIVATE credence_ui)
endif()
