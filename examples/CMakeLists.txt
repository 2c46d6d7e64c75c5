add_executable(example_fit_waves fit_waves.cpp)
target_link_libraries(example_fit_waves PRIVATE spanfit::spanfit)

add_executable(example_encode_curves encode_curves.cpp)
target_link_libraries(example_encode_curves PRIVATE spanfit::spanfit)
add_test(NAME example_encode_curves COMMAND example_encode_curves)
set_tests_properties(example_encode_curves PROPERTIES
  PASS_REGULAR_EXPRESSION "= 1.621, slope -2.524")

add_executable(example_rays helmholtz/rays.cpp)
target_link_libraries(example_rays PRIVATE spanfit::spanfit)
add_test(NAME example_rays COMMAND example_rays)
set_tests_properties(example_rays PROPERTIES PASS_REGULAR_EXPRESSION "converged: phase 2.64000000")
