add_custom_target(fuzz)
foreach(parser IN ITEMS csv_hits binary_hits modules csv_digits binary_digits detector settings conditions maps tables
                        npy_tables converters acts_files calibration)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL parsers.cpp)
  target_compile_definitions(fuzz_${parser} PRIVATE PARSER=${parser})
  target_link_libraries(fuzz_${parser} PRIVATE trellis_test_support trellis_convert)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz fuzz_${parser})
endforeach()
