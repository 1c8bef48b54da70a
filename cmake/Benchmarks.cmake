if(NOT TRELLIS_BUILD_COMMAND)
  message(FATAL_ERROR "The benchmarks run the command's topologies, and need TRELLIS_BUILD_COMMAND.")
endif()
find_package(benchmark REQUIRED)

# One of the sources has main(), which starts Kokkos.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/*.cpp)
add_executable(trellis_bench ${sources})
target_link_libraries(trellis_bench PRIVATE trellis_layouts trellis_simulate trellis_score benchmark::benchmark)
trellis_compile_as_one(trellis_bench)
if(TRELLIS_GPU_ALGORITHMS)
  target_compile_options(trellis_bench PRIVATE -O0) # their speed on a host means nothing
endif()
target_compile_definitions(trellis_bench PRIVATE TRELLIS_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
