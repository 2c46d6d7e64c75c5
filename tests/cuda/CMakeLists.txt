add_executable(cuda_test cuda_test.cpp)
target_link_libraries(cuda_test PRIVATE spanfit_internals CUDA::cudart_static GTest::gtest_main)
target_compile_options(cuda_test PRIVATE -O1)
gtest_discover_tests(cuda_test)

add_executable(cuda_timer ${PROJECT_SOURCE_DIR}/bench/cuda_timer.cpp)
target_link_libraries(cuda_timer PRIVATE spanfit_internals)
target_compile_options(cuda_timer PRIVATE -O1)
