# A separate project that uses spanfit as it is installed.
cmake_minimum_required(VERSION 3.22)
project(spanfit_consumer LANGUAGES CXX)

find_package(spanfit 0.1 REQUIRED)
add_executable(app ../../examples/fit_waves.cpp)
target_link_libraries(app PRIVATE spanfit::spanfit)

enable_testing()
add_test(NAME library COMMAND app)
set_tests_properties(library PROPERTIES PASS_REGULAR_EXPRESSION
  "^30.000000 degrees, amplitude 1.000000\n110.000000 degrees, amplitude 0.500000\n.*: 1.500000")

find_program(installed_command spanfit REQUIRED NO_SYSTEM_ENVIRONMENT_PATH)
add_test(NAME command COMMAND ${installed_command} --version)
set_tests_properties(command PROPERTIES PASS_REGULAR_EXPRESSION "^spanfit ${spanfit_VERSION}")
