# The optional GPU sweep. CMake enables a language only at the top level, so this file is included.
if(SPANFIT_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # The kernels' tensor instruction needs compute capability 9.0. Later GPUs compile its PTX.
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  set(spanfit_cuda_sources device_samples.cpp kernels.cu plan.cpp)
else()
  set(spanfit_cuda_sources absent.cpp)
endif()
list(TRANSFORM spanfit_cuda_sources PREPEND ${PROJECT_SOURCE_DIR}/src/waves/cuda/)

add_library(spanfit_cuda STATIC ${spanfit_cuda_sources})
target_include_directories(spanfit_cuda PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
set_target_properties(spanfit_cuda PROPERTIES
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
if(SPANFIT_CUDA)
  target_link_libraries(spanfit_cuda PRIVATE CUDA::cudart_static)
  set_target_properties(spanfit_cuda PROPERTIES CUDA_STANDARD 17)
endif()
