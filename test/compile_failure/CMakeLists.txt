# A faulty topology must fail to compile with one error, which says why.
function(expect_refusal detector message)
  add_test(NAME topology_${detector}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                   -DDETECTOR=${detector} ${CMAKE_CURRENT_SOURCE_DIR}/topologies.cpp)
  set_tests_properties(topology_${detector} PROPERTIES ENVIRONMENT LC_ALL=C
                       PASS_REGULAR_EXPRESSION "error: [^\n]*Trellis: ${message}"
                       FAIL_REGULAR_EXPRESSION "error: .*error: ")
endfunction()

expect_refusal(TooSmall "a detector needs 3 to 64 layers")
expect_refusal(TooLarge "a detector needs 3 to 64 layers")
expect_refusal(NegativeSide "a detector needs 3 to 64 layers")
expect_refusal(UnknownLayer "a link names a layer that the detector lacks")
expect_refusal(Cyclic "the detector.*s links form a cycle")
expect_refusal(Disconnected "the detector.*s links do not connect all its seeding layers")
expect_refusal(DisconnectedSide "the detector.*s links do not connect all its seeding layers")
expect_refusal(CellWithoutInnerLink "a cell type needs a link that the detector lacks")
expect_refusal(CellWithoutOuterLink "a cell type needs a link that the detector lacks")
expect_refusal(CellOnUnknownLayer "a cell type needs a link that the detector lacks")
