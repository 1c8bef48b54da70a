find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

include(../cmake/UserDetector.cmake)

# Most of a source file's time goes into the headers of Kokkos, JSON and the standard library, so a target's sources
# are compiled as one file. Their private names must therefore differ.
function(trellis_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# A static library of the sources that match `pattern`, but not the regular expression given as EXCEPT.
function(trellis_add_library name pattern)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT USES)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  if(given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${given_EXCEPT})
  endif()
  if(sources)
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${name} PUBLIC ${given_USES})
    trellis_compile_as_one(${name})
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
target_link_libraries(trellis_io PRIVATE FastFloat::fast_float)
trellis_add_library(trellis_sample io/sample*.cpp USES trellis_io Eigen3::Eigen)
trellis_add_library(trellis_simulate simulate/*.cpp USES trellis_sample)
find_package(HepMC3 CONFIG QUIET) # optional; -DCMAKE_DISABLE_FIND_PACKAGE_HepMC3=ON leaves it out
if(HepMC3_FOUND)
  target_include_directories(trellis_simulate SYSTEM PRIVATE ${HEPMC3_INCLUDE_DIR})
  target_link_libraries(trellis_simulate PRIVATE ${HEPMC3_LIB})
  target_compile_definitions(trellis_simulate PUBLIC TRELLIS_WITH_HEPMC3)
endif()
trellis_add_library(trellis_score score/*.cpp USES trellis_sample)
trellis_add_library(trellis_explain explain/*.cpp USES trellis_score)
trellis_add_library(trellis_convert convert/*.cpp USES trellis_score)
target_compile_options(trellis_convert PRIVATE -Og) # compiles far sooner, and runs once for each sample

# Trellis::io is the command's own objects, linked once more. As a shared library it hides what they need, so its users
# have to find none of that.
add_library(trellis_io_shared SHARED)
add_library(Trellis::io ALIAS trellis_io_shared)
foreach(part trellis_io trellis_sample trellis_simulate trellis_score)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
  target_sources(trellis_io_shared PRIVATE $<TARGET_OBJECTS:${part}>)
  target_link_libraries(trellis_io_shared PRIVATE ${part})
endforeach()
target_include_directories(trellis_io_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/trellis>)
target_compile_features(trellis_io_shared INTERFACE cxx_std_20)
# Any minor release may add members to the structs that it is handed.
set_target_properties(trellis_io_shared PROPERTIES OUTPUT_NAME trellis_io EXPORT_NAME io INSTALL_RPATH_USE_LINK_PATH ON
                                                   SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Compiled once, whatever the topologies. Only it sees Kokkos, and not what links it.
add_library(trellis_calibration_kernels STATIC EXCLUDE_FROM_ALL calibrate/kernels.cpp analysis/v0_search.cpp)
trellis_compile_as_one(trellis_calibration_kernels)
target_link_libraries(trellis_calibration_kernels PUBLIC trellis_base PRIVATE Trellis::trellis)

if(TRELLIS_BUILD_COMMAND)
  find_package(CLI11 REQUIRED)

  add_library(trellis_main OBJECT command_line.cpp)
  target_link_libraries(trellis_main PRIVATE trellis_base CLI11::CLI11)
  target_compile_options(trellis_main PRIVATE -O0) # CLI11 is slow to optimise, and runs once

  trellis_add_library(trellis_ranks reco/ranks.cpp USES trellis_base)
  trellis_add_library(trellis_reco reco/*.cpp EXCEPT "/ranks[.]cpp$"
                      USES trellis_ranks trellis_sample trellis_calibration_kernels)
  trellis_add_library(trellis_calibrate calibrate/*.cpp EXCEPT "/kernels[.]cpp$" USES trellis_reco)
  trellis_add_library(trellis_study study/*.cpp USES trellis_reco trellis_simulate trellis_score)
  target_compile_options(trellis_study PRIVATE -O0) # the work is done in the libraries that it uses
  if(TRELLIS_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI REQUIRED COMPONENTS CXX)
    target_link_libraries(trellis_ranks PRIVATE MPI::MPI_CXX)
    target_compile_definitions(trellis_ranks PRIVATE TRELLIS_WITH_MPI)
  endif()

  include(../cmake/Layouts.cmake)
  file(GLOB subcommands CONFIGURE_DEPENDS command/*.cpp)
  add_library(trellis_subcommands OBJECT ${subcommands})
  target_link_libraries(trellis_subcommands PUBLIC trellis_calibrate trellis_study trellis_explain trellis_convert)
  target_compile_definitions(trellis_subcommands PRIVATE TRELLIS_VERSION="${PROJECT_VERSION}")
  trellis_compile_as_one(trellis_subcommands)
  set_property(TARGET trellis_subcommands PROPERTY UNITY_BUILD_UNIQUE_ID registered) # the one name that they all use

  add_library(trellis_layouts OBJECT ${layout_sources} back_end/back_end.cpp back_end/host_cores.cpp)
  target_link_libraries(trellis_layouts PUBLIC Trellis::trellis trellis_reco)

  add_executable(trellis_command main.cpp)
  target_link_libraries(trellis_command PRIVATE trellis_layouts trellis_main trellis_subcommands)
  set_property(TARGET trellis_command PROPERTY OUTPUT_NAME trellis)
  if(TRELLIS_INSTALL)
    add_dependencies(trellis_command trellis_io_shared) # a build of the command alone can then be installed
  endif()
endif()
