# Source files built for different instruction sets may share a program. Without optimising nothing is inlined, so the
# linker would give both files the first copy of any function that has the same name in the two.
add_compile_options(-O0 -march=x86-64)
link_libraries(Trellis::trellis Trellis::io)

foreach(part main baseline avx2)
  add_library(instruction_sets_${part} OBJECT ${part}.cpp)
endforeach()
target_compile_options(instruction_sets_avx2 PRIVATE -mavx2 -mfma)

function(link_in_order first second)
  set(name link_${first}_before_${second})
  add_executable(${name} $<TARGET_OBJECTS:instruction_sets_${first}> $<TARGET_OBJECTS:instruction_sets_${second}>
                         $<TARGET_OBJECTS:instruction_sets_main>)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY SKIP_REGULAR_EXPRESSION "^skipped")
endfunction()

link_in_order(baseline avx2)
link_in_order(avx2 baseline)
