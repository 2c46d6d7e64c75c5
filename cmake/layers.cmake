# The layers of src/. The build runs this script, and fails on an include that goes against them.
#
#     cmake -DROOT=<repository> -P cmake/layers.cmake
#
# A part may include the parts that it USES. Within a part, a subdirectory may include those before
# it in LAYERS, and the part's top-level files may include all of them. `heuristics.h` holds only
# constants, and every layer of its part may include it. HEADERS are the part's public headers.
cmake_minimum_required(VERSION 3.22)

macro(declare_part part)
  cmake_parse_arguments(${part} "" "" "USES;LAYERS;HEADERS" ${ARGN})
  list(APPEND parts ${part})
  foreach(header IN LISTS ${part}_HEADERS)
    set(part_of_${header} ${part})
  endforeach()
endmacro()

declare_part(core LAYERS runtime linalg varpro optimize
  HEADERS array error execution progress ranks ridge)
declare_part(nn USES core HEADERS network)
declare_part(encoder USES core nn HEADERS encoder)
declare_part(operator USES core nn encoder HEADERS operator)
declare_part(separable USES core HEADERS separable)
declare_part(waves USES core LAYERS cuda data objective selection spectrum search model
  HEADERS adapt batch plane_waves wave_sum wave_terms)
declare_part(helmholtz USES core waves LAYERS linalg geometry problem estimate trefftz collocation source
  HEADERS domain helmholtz)
declare_part(io USES core nn encoder operator separable waves helmholtz
  LAYERS file table audio model dataset output problem
  HEADERS column_name dataset describe fields helmholtz_fields helmholtz_file mapped_files
    model_file npy output output_file problem_file recording table)
declare_part(report USES core nn encoder operator waves helmholtz io LAYERS plot pages
  HEADERS report)

# Sets <prefix>_part and <prefix>_rank for a path under src/. The rank is -1 outside any layer.
function(locate path prefix)
  string(REGEX MATCH "^([^/]+)/(([^/]+)/)?" unused ${path})
  set(part "${CMAKE_MATCH_1}")
  set(layer "${CMAKE_MATCH_3}")
  if(NOT part IN_LIST parts)
    set(rank -1)
  elseif(layer STREQUAL "")
    list(LENGTH ${part}_LAYERS rank)
  else()
    list(FIND ${part}_LAYERS ${layer} rank)
  endif()
  set(${prefix}_part "${part}" PARENT_SCOPE)
  set(${prefix}_rank ${rank} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE files RELATIVE ${ROOT}/src ${ROOT}/src/*.h ${ROOT}/src/*.cpp ${ROOT}/src/*.cu)
foreach(file IN LISTS files)
  locate(${file} file)
  if(file_rank EQUAL -1)
    message(SEND_ERROR "src/${file} is in no layer; add its directory to cmake/layers.cmake")
    continue()
  endif()
  file(STRINGS ${ROOT}/src/${file} lines REGEX "^#include \"")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"([^\"]*)\".*" "\\1" header "${line}")
    if(header MATCHES "^spanfit/(.*)\\.h$")
      set(header_part "${part_of_${CMAKE_MATCH_1}}")
      set(header_rank 0)
    elseif(header STREQUAL "${file_part}/heuristics.h")
      continue()
    else()
      locate(${header} header)
    endif()
    if(NOT header_part IN_LIST ${file_part}_USES AND
       NOT (header_part STREQUAL file_part AND header_rank LESS_EQUAL file_rank))
      message(SEND_ERROR "src/${file} may not include ${header}; see cmake/layers.cmake")
    endif()
  endforeach()
endforeach()
