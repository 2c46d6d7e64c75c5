# Each target compiles the given directories of src/io again, with coverage. The rest comes from
# spanfit_internals, so these targets need SPANFIT_TESTS.
function(spanfit_add_fuzzer name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/io/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name}_fuzz ${name}_fuzz.cpp ${sources})
  target_compile_options(${name}_fuzz PRIVATE -fsanitize=fuzzer -O1)
  # A part of the library is one object, so the linker may load a second definition of the recompiled
  # functions along with it. It keeps the first, which has coverage.
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
  target_link_libraries(${name}_fuzz PRIVATE spanfit_internals)
endfunction()

spanfit_add_fuzzer(table file table)
spanfit_add_fuzzer(npy file table)
spanfit_add_fuzzer(problem problem)
spanfit_add_fuzzer(model file model)
target_link_libraries(table_fuzz PRIVATE FastFloat::fast_float)
target_link_libraries(npy_fuzz PRIVATE FastFloat::fast_float)
target_link_libraries(problem_fuzz PRIVATE PkgConfig::muparserx PkgConfig::tomlplusplus)
target_link_libraries(model_fuzz PRIVATE ZLIB::ZLIB)
add_custom_target(fuzzers DEPENDS table_fuzz npy_fuzz problem_fuzz model_fuzz)

# Given files, a target runs each once: the examples, and the regression inputs.
file(GLOB problems regressions/*.toml ${PROJECT_SOURCE_DIR}/examples/helmholtz/*.toml)
file(GLOB models regressions/*.spanfit ${PROJECT_SOURCE_DIR}/tests/models/*.spanfit)
add_test(NAME fuzz_problems COMMAND problem_fuzz ${problems})
add_test(NAME fuzz_models COMMAND model_fuzz ${models})
