# Always compiled, for the compiler's warnings and the linter; only Clang can link it.
add_library(credence_fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(credence_fuzz_entry PUBLIC credence_test_support)

if(CREDENCE_FUZZ)
  add_executable(credence-fuzz)
  target_link_libraries(credence-fuzz PRIVATE credence_fuzz_entry)
  target_link_options(credence-fuzz PRIVATE -fsanitize=fuzzer)
endif()
