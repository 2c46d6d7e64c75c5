# One program for each directory, which mirrors src/. They link the objects of the library, so they
# can call spanfit::internal.
add_library(spanfit_internals STATIC)
target_link_libraries(spanfit_internals PRIVATE ${spanfit_parts} PUBLIC spanfit_options)
target_include_directories(spanfit_internals INTERFACE ${PROJECT_SOURCE_DIR}/tests)
add_custom_target(cpp_tests)

file(GLOB directories CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM directories CMakeLists.txt)
foreach(directory IN LISTS directories)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*_test.cpp)
  set(target ${directory}_tests)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE spanfit_internals GTest::gmock GTest::gtest_main)
  target_compile_definitions(${target} PRIVATE
    SPANFIT_SAMPLE_MODEL_DIR="${PROJECT_SOURCE_DIR}/tests/models")
  # The tests run in less time than optimising them takes.
  target_compile_options(${target} PRIVATE -O0)
  gtest_discover_tests(${target})
  add_dependencies(cpp_tests ${target})
endforeach()

# The tests that reach LAPACK run again with every array ending at a guard page. A sanitizer
# replaces malloc itself.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_library(guard_page_allocator MODULE ../support/guard_page_allocator.cpp)
  foreach(directory core waves helmholtz)
    add_test(NAME ${directory}_with_guard_pages COMMAND ${directory}_tests)
    set_tests_properties(${directory}_with_guard_pages PROPERTIES
      ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:guard_page_allocator>)
  endforeach()

  # The GPU tests, with a CPU emulation in place of the library's device.
  add_executable(emulated_device_tests ../cuda/cuda_test.cpp ../cuda/emulated_device.cpp)
  target_link_libraries(emulated_device_tests PRIVATE spanfit_internals GTest::gtest_main)
  target_compile_definitions(emulated_device_tests PRIVATE SPANFIT_EMULATED_DEVICE)
  target_compile_options(emulated_device_tests PRIVATE -O1)
  add_test(NAME emulated_device COMMAND emulated_device_tests)
endif()
