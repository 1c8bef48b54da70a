# Settings for building Trellis itself. None of this reaches a project that uses it.

option(TRELLIS_NATIVE "Compile for the processor of this machine" OFF)
option(TRELLIS_WERROR "Treat warnings as errors" OFF)
option(TRELLIS_GPU_ALGORITHMS "Run the GPU's algorithms on host back ends, to test them without a GPU" OFF)
set(TRELLIS_SANITIZERS "" CACHE STRING "What -fsanitize= is given, such as address,undefined or thread")
set(TRELLIS_REQUIRED_BACKEND "" CACHE STRING "Refuse a Kokkos without this back end, such as OPENMP or CUDA")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(${CMAKE_CURRENT_LIST_DIR}/TrellisDependencies.cmake)
if(TRELLIS_REQUIRED_BACKEND AND NOT TRELLIS_REQUIRED_BACKEND IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${TRELLIS_REQUIRED_BACKEND} back end. "
                      "Set Kokkos_ROOT to one that has, and configure with --fresh.")
endif()

# With CUDA, Kokkos puts its own launcher in front of the compiler.
find_program(TRELLIS_CCACHE ccache)
if(TRELLIS_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER AND NOT Kokkos_ENABLE_CUDA)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${TRELLIS_CCACHE})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Optimisation.cmake)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers) # members left out by name keep their defaults
if(TRELLIS_NATIVE)
  add_compile_options(-march=native)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-uninitialized -Wno-maybe-uninitialized) # its own AVX-512 header and Eigen 5's set these off
  endif()
endif()
if(TRELLIS_WERROR)
  add_compile_options(-Werror)
endif()
if(TRELLIS_GPU_ALGORITHMS)
  add_compile_definitions(TRELLIS_GPU_ALGORITHMS)
endif()
if(TRELLIS_SANITIZERS)
  add_compile_options(-fsanitize=${TRELLIS_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Checking each pointer more than doubles the build. AddressSanitizer or the processor reports a bad one anyway.
  add_compile_options(-fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
  add_link_options(-fsanitize=${TRELLIS_SANITIZERS})
  add_compile_definitions(_GLIBCXX_ASSERTIONS KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)
endif()
