# Each way to get Trellis::trellis and Trellis::io, tried by the project in this folder.

set(work ${CMAKE_CURRENT_BINARY_DIR}/packaging)

# Configures and builds `project` afresh with the same compiler and Kokkos, and runs `program`.
function(add_consumer_test name project program)
  add_test(NAME ${name}
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${project} ${work}/${name}
                   --build-generator ${CMAKE_GENERATOR} --build-target ${program}
                   --build-options --fresh -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DKokkos_DIR=${Kokkos_DIR} ${ARGN}
                   --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error -R ^${program}$)
endfunction()

set(consumer ${CMAKE_CURRENT_LIST_DIR})
add_consumer_test(use_as_subdirectory ${consumer} consumer -DROUTE=subdirectory -DSOURCE=${PROJECT_SOURCE_DIR})
add_consumer_test(forgotten_hit_access ${consumer} forgotten_hit_access -DROUTE=subdirectory
                  -DSOURCE=${PROJECT_SOURCE_DIR})
set_property(TEST forgotten_hit_access PROPERTY PASS_REGULAR_EXPRESSION "specialise trellis::HitAccess")
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  add_consumer_test(use_by_fetch_content ${consumer} consumer -DROUTE=fetch -DSOURCE=${PROJECT_SOURCE_DIR})
endif()

if(TRELLIS_INSTALL AND TRELLIS_BUILD_COMMAND AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME install_and_pack COMMAND ${consumer}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${work})
  set_property(TEST install_and_pack PROPERTY FIXTURES_SETUP installed)

  add_consumer_test(use_installed ${consumer} consumer -DROUTE=kokkos_first -DTrellis_ROOT=${work}/installed)
  add_consumer_test(use_archive ${consumer} consumer -DROUTE=kokkos_last -DTrellis_ROOT=${work}/unpacked)
  add_consumer_test(use_installed_io ${consumer} io_consumer -DROUTE=kokkos_last -DTrellis_ROOT=${work}/installed)
  set_property(TEST use_installed use_archive use_installed_io PROPERTY FIXTURES_REQUIRED installed)

  # The build of Trellis compiles them all; one shows that the folder is a project of its own.
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
  if(examples)
    list(GET examples 0 first)
    get_filename_component(first ${first} NAME_WE)
    add_consumer_test(use_in_examples ${PROJECT_SOURCE_DIR}/examples example_${first} -DTrellis_ROOT=${work}/installed)
    set_property(TEST use_in_examples PROPERTY FIXTURES_REQUIRED installed)
  endif()
endif()
