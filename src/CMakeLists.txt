# Each top-level directory of src/ is one object library. cmake/layers.cmake says what may include
# what.
add_library(spanfit_options INTERFACE)
target_include_directories(spanfit_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spanfit_options INTERFACE
  Eigen3::Eigen hwy::hwy fmt::fmt PkgConfig::openblas lapacke Threads::Threads)
target_compile_definitions(spanfit_options INTERFACE EIGEN_DONT_PARALLELIZE)
# Complex products skip C's recovery of infinities, which makes each one a library call.
target_compile_options(spanfit_options INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules> -fno-math-errno)

# spanfit_add_part(<directory> [libraries...]) compiles every source under the directory.
function(spanfit_add_part part)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${part}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/(waves/cuda|io/dataset|io/output|io/problem)/")
  add_library(spanfit_${part} OBJECT ${sources})
  target_link_libraries(spanfit_${part} PUBLIC spanfit_options ${ARGN})
  set_target_properties(spanfit_${part} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  spanfit_use_unity_build(spanfit_${part})
  set(spanfit_parts ${spanfit_parts} spanfit_${part} PARENT_SCOPE)
endfunction()

# The slowest to compile come first, so that the cores finish together.
spanfit_add_part(waves spanfit_cuda)
spanfit_add_part(helmholtz)
spanfit_add_part(encoder)
spanfit_add_part(core)
spanfit_add_part(operator)
spanfit_add_part(separable)
spanfit_add_part(nn)
spanfit_add_part(io ZLIB::ZLIB PkgConfig::sndfile FastFloat::fast_float)
spanfit_add_part(report ZLIB::ZLIB)
target_compile_options(spanfit_report PRIVATE $<$<CONFIG:Release>:-O1>)

# The file formats use neither Eigen nor spanfit_options, whose complex arithmetic would change the
# values of formulas.
function(spanfit_add_format_part part optimization)
  add_library(spanfit_${part} OBJECT ${ARGN})
  target_include_directories(spanfit_${part} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(spanfit_${part} PRIVATE fmt::fmt)
  target_compile_options(spanfit_${part} PRIVATE $<$<CONFIG:Release>:${optimization}>)
  set_target_properties(spanfit_${part} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  set(spanfit_parts ${spanfit_parts} spanfit_${part} PARENT_SCOPE)
endfunction()

file(GLOB table_sources CONFIGURE_DEPENDS io/dataset/*.cpp io/output/*.cpp)
list(FILTER table_sources EXCLUDE REGEX "/json\\.cpp$")
spanfit_add_format_part(io_formats -O2 ${table_sources})
# TOML and JSON documents are small. This part comes last, because the linker keeps the first copy
# of each template instantiation.
file(GLOB document_sources CONFIGURE_DEPENDS io/problem/*.cpp io/output/json.cpp)
spanfit_add_format_part(io_documents -O1 ${document_sources})
target_link_libraries(spanfit_io_documents PRIVATE
  nlohmann_json::nlohmann_json PkgConfig::muparserx PkgConfig::tomlplusplus)
set(spanfit_parts ${spanfit_parts} PARENT_SCOPE)
