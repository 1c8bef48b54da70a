// The module trellis._processor. It runs on any processor, and tells which builds of the extension can.
#include <pybind11/pybind11.h>

namespace {

bool runs_width(const std::string& width) {
#ifdef __x86_64__
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  if (width == "avx2") return has_avx2;
  if (width == "avx512") {
    return has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  }
#endif
  return width == "baseline";
}

}  // namespace

PYBIND11_MODULE(_processor, module) { module.def("runs", &runs_width); }
