cmake_minimum_required(VERSION 3.25)
project(Trellis VERSION 0.2.0 DESCRIPTION "Particle tracking on CPUs and GPUs" LANGUAGES CXX)

option(TRELLIS_BUILD_COMMAND "Build the trellis command" ${PROJECT_IS_TOP_LEVEL})
option(TRELLIS_BUILD_IO "Build the library Trellis::io even without the command" OFF)
option(TRELLIS_BUILD_TESTS "Build the tests and examples" OFF)
option(TRELLIS_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TRELLIS_MPI "Let the command spread samples over MPI ranks" OFF)
option(TRELLIS_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Development.cmake)
endif()

include(cmake/TrellisDependencies.cmake)

add_library(trellis INTERFACE)
add_library(Trellis::trellis ALIAS trellis)
target_include_directories(trellis INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/trellis>)
target_compile_features(trellis INTERFACE cxx_std_20)
trellis_link_dependencies(trellis)

if(TRELLIS_BUILD_COMMAND OR TRELLIS_BUILD_IO OR TRELLIS_BUILD_TESTS OR TRELLIS_BUILD_BENCHMARKS)
  add_subdirectory(src)
endif()

if(TRELLIS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(examples)
  # Optimising takes longer than these run. The first example has the flags that its compile budget is for.
  get_directory_property(examples DIRECTORY examples BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM examples example_1_reconstruct)
  set_property(TARGET ${examples} APPEND PROPERTY COMPILE_OPTIONS -O0)
endif()

if(TRELLIS_BUILD_BENCHMARKS)
  include(cmake/Benchmarks.cmake)
endif()

if(TRELLIS_INSTALL)
  include(cmake/Install.cmake)
endif()
