find_package(Catch2 2.13 REQUIRED)

set(TRELLIS_VALIDATION_DIR "$ENV{TRELLIS_VALIDATION_DIR}" CACHE PATH
    "A folder of validation material; the tests that need it are skipped without it")

# Catch's main takes half a minute to compile, so the packaged one is used where there is one.
if(TARGET Catch2::Catch2WithMain)
  add_library(trellis_catch_main ALIAS Catch2::Catch2WithMain)
else()
  add_library(trellis_catch_main OBJECT support/catch_main.cpp)
  target_link_libraries(trellis_catch_main PUBLIC Catch2::Catch2)
  target_compile_options(trellis_catch_main PRIVATE -O0)
endif()

add_library(trellis_test_support INTERFACE)
target_link_libraries(trellis_test_support INTERFACE Catch2::Catch2 trellis_simulate trellis_score)
target_include_directories(trellis_test_support INTERFACE .)
target_compile_definitions(trellis_test_support INTERFACE
  TRELLIS_DATA_DIR="${PROJECT_SOURCE_DIR}/data"
  TRELLIS_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  TRELLIS_VALIDATION_DIR="${TRELLIS_VALIDATION_DIR}")

# These need many tracks for their statistics, and would take minutes. Smaller tests run the same code.
if(TRELLIS_SANITIZERS)
  set(selection "~[statistical]")
endif()

function(trellis_add_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE trellis_catch_main trellis_test_support)
  trellis_compile_as_one(${name})
  add_test(NAME ${name} COMMAND ${name} ${selection})
endfunction()

# The tests of the whole chain see it only through tracking/fixtures.hpp, and so need neither Kokkos nor optimising.
file(GLOB chain_sources CONFIGURE_DEPENDS tracking/chain/*.cpp)
add_library(chain_tests OBJECT ${chain_sources})
target_link_libraries(chain_tests PRIVATE trellis_test_support)
target_compile_options(chain_tests PRIVATE -O0)
trellis_compile_as_one(chain_tests)

file(GLOB tracking_sources CONFIGURE_DEPENDS tracking/*.cpp)
trellis_add_tests(tracking_tests ${tracking_sources} support/kokkos_listener.cpp)
target_link_libraries(tracking_tests PRIVATE chain_tests trellis_calibration_kernels Trellis::trellis)
# Some tests look for floating-point exceptions, which Clang is otherwise free to raise in results that it drops.
target_compile_options(tracking_tests PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ffp-exception-behavior=maytrap>)
set_source_files_properties(support/kokkos_listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER tool_sources EXCLUDE REGEX "^(tracking|support|back_end|fuzz|packaging|compile_failure|release|topologies)/")
if(tool_sources AND TRELLIS_BUILD_COMMAND)
  trellis_add_tests(tool_tests ${tool_sources})
  target_link_libraries(tool_tests PRIVATE trellis_convert trellis_study)
  target_compile_options(tool_tests PRIVATE -O0) # the work is done in the libraries and the command
  target_compile_definitions(tool_tests PRIVATE TRELLIS_COMMAND="$<TARGET_FILE:trellis_command>")
  list(FIND TRELLIS_TOPOLOGIES AnyLayout any_layout)
  target_compile_definitions(tool_tests PRIVATE TRELLIS_FEW_TOPOLOGIES=$<EQUAL:${any_layout},-1>)
  list(JOIN TRELLIS_TOPOLOGIES , built)
  target_compile_definitions(tool_tests PRIVATE TRELLIS_BUILT_TOPOLOGIES=${built})
  add_dependencies(tool_tests trellis_command)
endif()

if(Kokkos_ENABLE_OPENMP AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(bound_threads back_end/bound_threads.cpp ${PROJECT_SOURCE_DIR}/src/back_end/host_cores.cpp)
  target_link_libraries(bound_threads PRIVATE Trellis::trellis trellis_base)
  add_test(NAME bound_threads COMMAND bound_threads)
  set_tests_properties(bound_threads PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped"
                       ENVIRONMENT_MODIFICATION "OMP_PROC_BIND=set:true;OMP_NUM_THREADS=unset:;OMP_PLACES=unset:")
endif()

if(TRELLIS_BUILD_COMMAND AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT TRELLIS_SANITIZERS)
  add_library(like_afs MODULE support/like_afs.cpp)
  add_test(NAME afs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command/afs.sh $<TARGET_FILE:trellis_command> $<TARGET_FILE:like_afs>)
endif()

if(TRELLIS_MPI AND TRELLIS_BUILD_COMMAND)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_test(NAME mpi_two_ranks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command/mpi.sh $<TARGET_FILE:trellis_command>
                                      ${MPIEXEC_EXECUTABLE})
endif()

# Each public header compiles alone, and links with a source file that includes all headers.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(JOIN headers ">\n#include <" all_headers)
file(CONFIGURE OUTPUT alone/all.cpp CONTENT "#include <${all_headers}>\nint main() {}\n")
foreach(header IN LISTS headers)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  if(header MATCHES "/.*/")
    list(APPEND internal_sources ${source})
  else()
    list(APPEND public_sources ${source})
  endif()
endforeach()
add_executable(headers_alone ${CMAKE_CURRENT_BINARY_DIR}/alone/all.cpp ${public_sources})
target_link_libraries(headers_alone PRIVATE Trellis::trellis)
target_compile_options(headers_alone PRIVATE -O0)

# So does each internal one. Reading Kokkos and Eigen and instantiating their templates would take most of the time, and
# Clang can leave out both, by precompiling the header on top of them.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT Kokkos_ENABLE_CUDA)
  add_library(internal_headers_alone OBJECT EXCLUDE_FROM_ALL ${internal_sources})
  target_link_libraries(internal_headers_alone PRIVATE Trellis::trellis)
  target_precompile_headers(internal_headers_alone PRIVATE <Kokkos_Core.hpp> <Eigen/Core>)
  set_source_files_properties(${internal_sources} PROPERTIES COMPILE_FLAGS "-Xclang -emit-pch")
endif()

add_library(light_header OBJECT packaging/light_header.cpp)
target_include_directories(light_header PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(light_header PRIVATE Eigen3::Eigen)

if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_OPENMP AND NOT TRELLIS_SANITIZERS)
  add_test(NAME manual_code COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/compile_code.sh ${CMAKE_CXX_COMPILER}
                   "-I$<JOIN:$<TARGET_PROPERTY:headers_alone,INCLUDE_DIRECTORIES>,;-I>")
endif()

# A whole tracker for each of several unusual detector types.
if(NOT TRELLIS_SANITIZERS)
  trellis_add_tests(topology_tests topologies/topologies.cpp support/kokkos_listener.cpp)
  target_link_libraries(topology_tests PRIVATE Trellis::trellis)
  target_compile_options(topology_tests PRIVATE -O0)
endif()

# These are slow to compile, and do not depend on the back end.
if(NOT Kokkos_ENABLE_CUDA AND NOT TRELLIS_SANITIZERS)
  add_subdirectory(compile_failure)
  add_subdirectory(release)
  include(packaging/Tests.cmake)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_subdirectory(packaging/instruction_sets)
  endif()
endif()

if(TRELLIS_SANITIZERS MATCHES fuzzer)
  add_subdirectory(fuzz)
endif()
