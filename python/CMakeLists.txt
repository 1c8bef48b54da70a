# The extension modules of the Python package. pip builds them through ../pyproject.toml.
cmake_minimum_required(VERSION 3.25)
project(TrellisPython LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers) # members left out by name keep their defaults

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
include(../cmake/TrellisDependencies.cmake)
include(../cmake/Optimisation.cmake)

# The module holds the command, which shares its topologies. trellis/__main__.py runs it.
add_compile_definitions(TRELLIS_PYTHON_PACKAGE)
set(TRELLIS_BUILD_COMMAND ON)
add_subdirectory(.. library EXCLUDE_FROM_ALL)
include(../cmake/UserDetector.cmake)
include(../cmake/Layouts.cmake)

# A wheel runs on other machines, so it holds one extension for each width of vectors. trellis/_widths.py chooses.
set(known_widths baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  list(APPEND known_widths avx2 avx512)
endif()
set(flags_of_avx2 -march=x86-64-v3)
set(flags_of_avx512 -march=x86-64-v4)
set(TRELLIS_VECTOR_WIDTHS "${known_widths}" CACHE STRING "The instructions to build the tracker for; fewer compile faster")

# Only the topologies are compiled for each width.
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp ../src/back_end/*.cpp)
add_library(bindings OBJECT ${bindings})
target_link_libraries(bindings PUBLIC pybind11::module Trellis::trellis trellis_calibrate trellis_study trellis_convert)
set_target_properties(bindings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

pybind11_add_module(_processor NO_EXTRAS processor.cpp)
set(extensions _processor)
foreach(width IN LISTS TRELLIS_VECTOR_WIDTHS)
  if(NOT width IN_LIST known_widths)
    message(FATAL_ERROR "TRELLIS_VECTOR_WIDTHS: ${width} is not one of ${known_widths}")
  endif()
  pybind11_add_module(_core_${width} NO_EXTRAS ${layout_sources})
  target_link_libraries(_core_${width} PRIVATE bindings trellis_main trellis_subcommands)
  target_compile_options(_core_${width} PRIVATE ${flags_of_${width}})
  list(APPEND extensions _core_${width})
endforeach()
set_property(TARGET ${extensions} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON) # for a Kokkos outside the system's folders
install(TARGETS ${extensions} DESTINATION trellis COMPONENT python)
