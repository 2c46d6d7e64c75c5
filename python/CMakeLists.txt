execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  adapt.cpp encoder.cpp formats.cpp helmholtz.cpp module.cpp operator.cpp report.cpp separable.cpp)
target_link_libraries(_core PRIVATE spanfit)
target_compile_definitions(_core PRIVATE SPANFIT_VERSION="${PROJECT_VERSION}")

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _core spanfit LIBRARY DESTINATION spanfit NAMELINK_SKIP)
else()
  # Links to the sources make <build>/python importable, with no second build of the library.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/spanfit)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS spanfit/*.py spanfit/*.pyi spanfit/py.typed spanfit/torch)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
