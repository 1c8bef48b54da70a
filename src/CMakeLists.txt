find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

include(../cmake/UserDetector.cmake)

# A static library of the sources that match `pattern`, but not the regular expression given as EXCEPT.
function(trellis_add_library name pattern)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT USES)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  if(given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${given_EXCEPT})
  endif()
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${given_USES})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${given_USES})
  endif()
endfunction()

# What links only this is compiled without Kokkos, and so never by a GPU compiler.
add_library(trellis_base INTERFACE)
target_include_directories(trellis_base INTERFACE . ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)
target_compile_features(trellis_base INTERFACE cxx_std_20)
target_link_libraries(trellis_base INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

trellis_add_library(trellis_io io/*.cpp EXCEPT "/sample[a-z_]*[.]cpp$"
                    USES trellis_base ZLIB::ZLIB tomlplusplus::tomlplusplus)
trellis_add_library(trellis_sample io/sample*.cpp USES trellis_io Trellis::trellis)
trellis_add_library(trellis_simulate simulate/*.cpp USES trellis_sample)
trellis_add_library(trellis_score score/*.cpp USES trellis_sample)
trellis_add_library(trellis_convert convert/*.cpp USES trellis_sample)

if(TRELLIS_BUILD_COMMAND)
  find_package(CLI11 REQUIRED)

  add_library(trellis_main OBJECT main.cpp)
  target_link_libraries(trellis_main PRIVATE trellis_base CLI11::CLI11)
  target_compile_options(trellis_main PRIVATE -O0) # CLI11 is slow to optimise, and runs once

  trellis_add_library(trellis_reco reco/*.cpp USES trellis_sample)
  if(TRELLIS_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI REQUIRED COMPONENTS CXX)
    target_link_libraries(trellis_reco PRIVATE MPI::MPI_CXX)
    set_property(SOURCE reco/ranks.cpp PROPERTY COMPILE_DEFINITIONS TRELLIS_WITH_MPI)
  endif()

  include(../cmake/Layouts.cmake)
  file(GLOB core CONFIGURE_DEPENDS ../include/tracking/tracker_pool.hpp)
  if(NOT core)
    set(layout_sources "")
  endif()
  file(GLOB subcommands CONFIGURE_DEPENDS command/*.cpp)
  add_executable(trellis_command ${layout_sources} ${subcommands})
  target_link_libraries(trellis_command PRIVATE trellis_main trellis_reco trellis_simulate trellis_score trellis_convert)
  set_property(SOURCE command/version.cpp PROPERTY COMPILE_DEFINITIONS TRELLIS_VERSION="${PROJECT_VERSION}")
  set_property(TARGET trellis_command PROPERTY OUTPUT_NAME trellis)
endif()
