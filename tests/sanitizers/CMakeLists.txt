# Always compiled, for the compiler's warnings and the linter.
add_library(credence_thread_sanitizer OBJECT thread.cpp)

if(CREDENCE_SANITIZE MATCHES thread)
  target_link_libraries(credence-cli PRIVATE credence_thread_sanitizer)
  target_sources(credence_test_support INTERFACE $<TARGET_OBJECTS:credence_thread_sanitizer>)
  target_compile_definitions(core_infer_sampler_test PRIVATE CREDENCE_THREAD_SANITIZER)
  # The runtime asks for its suppressions before it is ready for instrumented code.
  target_compile_options(credence_thread_sanitizer PRIVATE -fno-sanitize=thread)
endif()
