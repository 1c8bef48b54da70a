# Turns TRELLIS_USER_DETECTOR into <user_detector.hpp>, whose trellis::UserDetector is void without the option.

set(TRELLIS_USER_DETECTOR "" CACHE STRING "A detector to add to the command, as HEADER:TYPE")

set(user_include "")
set(user_type void)
if(TRELLIS_USER_DETECTOR MATCHES "^([^:]+):(.+)$")
  set(user_type ${CMAKE_MATCH_2})
  file(REAL_PATH "${CMAKE_MATCH_1}" user_header BASE_DIRECTORY ${CMAKE_SOURCE_DIR} EXPAND_TILDE)
  if(NOT EXISTS "${user_header}")
    message(FATAL_ERROR "TRELLIS_USER_DETECTOR: there is no file ${user_header}")
  endif()
  set(user_include "#include \"${user_header}\"")
elseif(TRELLIS_USER_DETECTOR)
  message(FATAL_ERROR "TRELLIS_USER_DETECTOR must be HEADER:TYPE, such as /home/me/telescope.hpp:Telescope")
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/user_detector.hpp.in ${PROJECT_BINARY_DIR}/generated/user_detector.hpp)
