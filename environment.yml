# What ./run needs, for those without Debian or without root. docs/install.md says how to use it.
name: trellis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - cmake
  - ninja
  - kokkos * h* # with OpenMP; the builds that begin with cuda need nvcc
  - eigen >=5
  # The command
  - cli11
  - tomlplusplus
  - nlohmann_json
  - fmt >=12
  - fast_float
  - zlib
  - hepmc3
  # The tests and benchmarks
  - catch2 =2.13
  - git
  - benchmark
variables:
  TRELLIS_WITHOUT_APT: "1"
