cmake_minimum_required(VERSION 3.22)
project(spanfit VERSION 0.1.0 LANGUAGES CXX)

option(SPANFIT_TESTS "Build the C++ tests" OFF)
option(SPANFIT_PYTHON "Build the Python package" OFF)
option(SPANFIT_MPI "Let the command run on several ranks under mpirun" OFF)
option(SPANFIT_CUDA "Build the sweep for NVIDIA GPUs" OFF)
option(SPANFIT_BENCH "Build the programs of bench/all.sh, with Ceres" OFF)
option(SPANFIT_FUZZ "Build the libFuzzer targets, with Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

include(cmake/unity.cmake)
include(cmake/cuda.cmake)
add_subdirectory(src)

add_library(spanfit SHARED)
add_library(spanfit::spanfit ALIAS spanfit)
target_link_libraries(spanfit PRIVATE ${spanfit_parts})
target_compile_features(spanfit PUBLIC cxx_std_20)
target_include_directories(spanfit PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(spanfit_exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(spanfit PRIVATE LINKER:--version-script=${spanfit_exports})
set_target_properties(spanfit PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${spanfit_exports})

file(GLOB_RECURSE layered_sources CONFIGURE_DEPENDS src/*.h src/*.cpp src/*.cu)
add_custom_command(OUTPUT layers.stamp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/layers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch layers.stamp
  DEPENDS cmake/layers.cmake ${layered_sources}
  COMMENT "Checking the layers of src/")
add_custom_target(check_layers DEPENDS layers.stamp)
add_dependencies(spanfit check_layers)

add_subdirectory(cli)
if(SPANFIT_PYTHON)
  add_subdirectory(python)
endif()
if(SPANFIT_TESTS)
  enable_testing()
  include(GoogleTest)
  add_subdirectory(tests/cpp)
  if(SPANFIT_CUDA)
    add_subdirectory(tests/cuda)
  endif()
  add_subdirectory(examples)
endif()
if(SPANFIT_BENCH)
  add_subdirectory(bench)
endif()
if(SPANFIT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
