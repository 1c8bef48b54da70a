# One source file for each topology that the command runs. Its3 has the topology of Its2.

set(header_of_AnyLayout geometry/any_layout.hpp)
set(header_of_Its2 geometry/its2.hpp)
set(header_of_Alice3 geometry/alice3.hpp)
set(header_of_Alice3Tof geometry/alice3.hpp)
set(header_of_CmsPhase1 geometry/cms.hpp)
set(header_of_CmsPhase2 geometry/cms.hpp)
set(header_of_TrackmlPixel geometry/trackml.hpp)
set(header_of_Trackml geometry/trackml.hpp)
# AnyLayout runs every built-in detector, and the others are there for their speed.
set(default_topologies AnyLayout CmsPhase1 Alice3Tof Alice3 Its2)
set(known_topologies ${default_topologies} CmsPhase2 TrackmlPixel Trackml)

set(TRELLIS_TOPOLOGIES "${default_topologies}" CACHE STRING "The topologies of the command; fewer compile faster")

function(trellis_add_layout type name header from_user)
  set(source ${PROJECT_BINARY_DIR}/generated/layout_${type}.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/layout.cpp.in ${source} @ONLY)
  set(layout_sources ${layout_sources} ${source} PARENT_SCOPE)
endfunction()

set(layout_sources "")
foreach(type IN LISTS TRELLIS_TOPOLOGIES)
  if(NOT type IN_LIST known_topologies)
    message(FATAL_ERROR "TRELLIS_TOPOLOGIES: ${type} is not one of ${known_topologies}")
  endif()
  trellis_add_layout(${type} ${type} ${header_of_${type}} false)
endforeach()
if(TRELLIS_USER_DETECTOR)
  trellis_add_layout(UserDetector ${user_type} user_detector.hpp true)
endif()
