include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Trellis)

# geometry/ and tracking/ are common names, so they get a folder of their own.
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/trellis)
install(TARGETS trellis EXPORT TrellisTargets)
install(EXPORT TrellisTargets NAMESPACE Trellis:: DESTINATION ${package_folder})
write_basic_package_version_file(TrellisConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/TrellisConfig.cmake cmake/TrellisDependencies.cmake ${PROJECT_BINARY_DIR}/TrellisConfigVersion.cmake
        DESTINATION ${package_folder})

if(TARGET Trellis::io)
  install(TARGETS trellis_io_shared EXPORT TrellisIoTargets)
  install(EXPORT TrellisIoTargets NAMESPACE Trellis:: DESTINATION ${package_folder})
endif()

if(TARGET trellis_command)
  set_property(TARGET trellis_command PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS trellis_command)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME trellis)
  include(CPack)
endif()
