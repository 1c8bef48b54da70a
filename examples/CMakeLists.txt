# A project of its own: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<where Trellis is installed>
cmake_minimum_required(VERSION 3.25)
project(TrellisExamples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF) # as Kokkos asks
if(NOT TARGET Trellis::trellis)
  find_package(Trellis REQUIRED COMPONENTS io)
endif()

enable_testing()
function(add_example name)
  add_executable(example_${name} ${ARGN})
  target_link_libraries(example_${name} PRIVATE Trellis::trellis Trellis::io)
  add_test(NAME example_${name} COMMAND example_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/..)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_example(${name} ${source})
endforeach()

add_example(7_compiled_once 7_compiled_once/main.cpp 7_compiled_once/analysis.cpp 7_compiled_once/tracker.cpp)
