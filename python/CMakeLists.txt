# The extension module of the Python package. pip builds it through ../pyproject.toml.
cmake_minimum_required(VERSION 3.25)
project(TrellisPython LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers) # members left out by name keep their defaults
add_compile_options(-fno-math-errno) # no -march=native: a wheel runs on other machines

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
include(../cmake/TrellisDependencies.cmake)

# The module links the command's libraries and has its topologies; the command itself is not built.
set(TRELLIS_BUILD_COMMAND ON)
add_subdirectory(.. library EXCLUDE_FROM_ALL)
include(../cmake/UserDetector.cmake)
include(../cmake/Layouts.cmake)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${layout_sources} ${bindings})
target_link_libraries(_core PRIVATE Trellis::trellis trellis_reco trellis_simulate trellis_score)
set_property(TARGET _core PROPERTY INSTALL_RPATH_USE_LINK_PATH ON) # for a Kokkos outside the system's folders
install(TARGETS _core DESTINATION trellis COMPONENT python)
