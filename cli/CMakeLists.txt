# One unoptimised translation unit: CLI11 dominates the compile time, and every loop over the data
# is in the library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi[a-z_]*\\.cpp$")
add_library(spanfit_cli OBJECT ${sources})
target_include_directories(spanfit_cli PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(spanfit_cli PRIVATE CLI11::CLI11 fmt::fmt)
target_compile_definitions(spanfit_cli PRIVATE SPANFIT_VERSION="${PROJECT_VERSION}")
target_compile_options(spanfit_cli PRIVATE -O0)
# Unoptimised inline functions must not interpose on those of the shared library.
set_target_properties(spanfit_cli PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# A separate target, so that no other file is compiled differently for MPI.
if(SPANFIT_MPI)
  add_library(spanfit_mpi OBJECT mpi.cpp)
  target_link_libraries(spanfit_mpi PRIVATE MPI::MPI_CXX)
else()
  add_library(spanfit_mpi OBJECT mpi_unavailable.cpp)
endif()
target_include_directories(spanfit_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_executable(spanfit_command)
set_target_properties(spanfit_command PROPERTIES
  OUTPUT_NAME spanfit
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(SKBUILD)
  # An installer may put scripts anywhere, so a wheel's command links the library statically. The
  # parts precede spanfit_cli, because the linker keeps the first copy of each template instantiation.
  target_link_libraries(spanfit_command PRIVATE ${spanfit_parts} spanfit_mpi spanfit_cli)
  install(TARGETS spanfit_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  target_link_libraries(spanfit_command PRIVATE spanfit spanfit_mpi spanfit_cli)
endif()
