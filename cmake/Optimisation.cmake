# The flags that make the tracker fast on any processor, for the command and for the Python package.

string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}") # as fast, and builds sooner
# Errno and floating-point traps keep branches in loops. Unlike -ffast-math, these flags reorder no arithmetic.
add_compile_options(-fno-math-errno -fno-trapping-math)
# GCC copies structs of vectors in halves and pairs up unrelated numbers; either makes the next load wait.
include(CheckCXXCompilerFlag)
if(NOT Kokkos_ENABLE_CUDA AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-fno-tree-slp-vectorize)
  check_cxx_compiler_flag(-mmove-max=512 TRELLIS_HAS_WIDE_MOVES)
  if(TRELLIS_HAS_WIDE_MOVES)
    add_compile_options(-mmove-max=512 $<$<VERSION_LESS:$<CXX_COMPILER_VERSION>,16>:-mstore-max=512>)
  endif()
endif()
