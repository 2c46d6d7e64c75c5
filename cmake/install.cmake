# Installs the library, its headers and the command, for find_package(spanfit).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spanfit)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(spanfit_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

install(TARGETS spanfit EXPORT spanfit)
install(TARGETS spanfit_command)
install(DIRECTORY include/spanfit TYPE INCLUDE)
install(EXPORT spanfit NAMESPACE spanfit:: FILE spanfitConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(spanfitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/spanfitConfigVersion.cmake DESTINATION ${package_dir})
