add_executable(credence-time-model time_model.cpp)
target_link_libraries(credence-time-model PRIVATE credence_core)
