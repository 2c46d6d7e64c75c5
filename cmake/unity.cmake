# Most compile time goes on instantiating and optimising the same Eigen and standard templates in
# every file, so a target compiles as one translation unit. Names in anonymous namespaces must
# therefore differ within a target. -DCMAKE_UNITY_BUILD=OFF compiles each file separately.
option(CMAKE_UNITY_BUILD "Compile each target as one translation unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

function(spanfit_use_unity_build target)
  # Highway compiles a kernel file once for each SIMD target by including it again.
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "_kernels\\.cpp$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
