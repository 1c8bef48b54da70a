# Finds what the library needs, for the source tree and for an installed copy alike.

# A Kokkos or Eigen that the consumer already has, found or built in place, is the one to use.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE) # Eigen 5 refuses a request for 3.4, and 3.4 one for a range up to 5
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "Trellis needs Eigen 3.4 or later, but ${Eigen3_DIR} has ${Eigen3_VERSION}.")
  endif()
endif()
find_package(Threads REQUIRED)

# Debian's Kokkos 3.4 lists an include folder that does not exist, which CMake refuses to generate a build for.
function(trellis_repair_debian_kokkos)
  if(TARGET trilinos_kokkoscore AND Kokkos_INCLUDE_DIRS)
    file(REAL_PATH "${Kokkos_INCLUDE_DIRS}" headers)
    if(NOT EXISTS "${headers}/Kokkos_Core.hpp") # found through the link /lib
      set(headers "${Kokkos_INSTALL_DIR}/include/trilinos")
    endif()
    set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  endif()
endfunction()
trellis_repair_debian_kokkos()

# What depends on the Kokkos in use is not exported, so that one installed copy serves every back end.
function(trellis_link_dependencies target)
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:Kokkos::kokkos> $<BUILD_INTERFACE:Eigen3::Eigen>
                                            $<BUILD_INTERFACE:Threads::Threads>)
  # Eigen and the standard library are called in kernels. Only nvcc needs a flag for that. An installed Kokkos names its
  # compiler in the first variable, and one that is built in place in the second.
  if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" OR KOKKOS_CXX_COMPILER_ID STREQUAL "NVIDIA")
    target_compile_options(${target} INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:--expt-relaxed-constexpr>>)
    # Exact division and roots slow a kernel down. It is not for Trellis to change those of other projects.
    if(PROJECT_NAME STREQUAL Trellis AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
      target_compile_options(${target} INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:--use_fast_math>>)
    endif()
  endif()
endfunction()
