# The native halves of bench/all.sh. The timer also reaches the sweep and the scan, which are private.
add_executable(timer suite/timer.cpp)
target_link_libraries(timer PRIVATE ${spanfit_parts})

# The model's loops use glibc's vector exp, sin and cos, for both solvers alike.
add_executable(versus_ceres versus_ceres.cpp)
target_compile_options(versus_ceres PRIVATE -march=native -ffast-math)
target_link_libraries(versus_ceres PRIVATE spanfit Eigen3::Eigen ceres glog)
