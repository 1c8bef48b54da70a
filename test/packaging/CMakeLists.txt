cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
set(flags_before "${CMAKE_CXX_FLAGS}")

if(ROUTE STREQUAL kokkos_first)
  find_package(Kokkos REQUIRED)
  find_package(Trellis 0.1 REQUIRED) # every later 0.x must still be accepted
elseif(ROUTE STREQUAL kokkos_last)
  find_package(Trellis REQUIRED COMPONENTS io)
  find_package(Kokkos REQUIRED)
elseif(ROUTE STREQUAL subdirectory)
  add_subdirectory(${SOURCE} trellis)
else()
  include(FetchContent)
  execute_process(COMMAND git -C ${SOURCE} rev-parse HEAD OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
  FetchContent_Declare(Trellis GIT_REPOSITORY file://${SOURCE} GIT_TAG ${commit})
  FetchContent_MakeAvailable(Trellis)
endif()

get_directory_property(options COMPILE_OPTIONS)
if(options OR CMAKE_BUILD_TYPE OR CMAKE_CXX_COMPILER_LAUNCHER OR NOT CMAKE_CXX_FLAGS STREQUAL flags_before)
  message(FATAL_ERROR "Trellis changed how its consumer is compiled")
endif()
if(TARGET trellis_command OR TARGET fmt::fmt)
  message(FATAL_ERROR "Trellis brought in more than the library")
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE Trellis::trellis)

enable_testing()
add_test(NAME consumer COMMAND consumer)

add_executable(forgotten_hit_access EXCLUDE_FROM_ALL forgotten_hit_access.cpp)
target_link_libraries(forgotten_hit_access PRIVATE Trellis::trellis)

if(TARGET Trellis::io)
  add_executable(io_consumer io_consumer.cpp)
  target_link_libraries(io_consumer PRIVATE Trellis::io)
  add_test(NAME io_consumer COMMAND io_consumer)
endif()
