#include <command_line.hpp>
#include <io/built_in_detectors.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/summary.hpp>
#include <nlohmann/json.hpp>

#include "tables.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace trellis;
  pybind11::register_exception<io::InputError>(module, "InputError", PyExc_ValueError);
  pybind11::register_exception<io::OutputError>(module, "OutputError", PyExc_OSError);

  pybind11::class_<Geometry>(module, "Geometry")
      .def_readonly("name", &Geometry::name)
      .def_property_readonly("has_modules", [](const Geometry& geometry) { return !geometry.modules.empty(); })
      .def("summary", [](const Geometry& geometry) { return io::geometry_summary(geometry, {}).dump(); })
      .def(
          "to_json",
          [](const Geometry& geometry, bool depths) {
            return io::format_detector(geometry, depths ? io::Envelope::depths : io::Envelope::bounds);
          },
          pybind11::arg("depths") = false);
  module.def("built_in_detectors", &io::built_in_detectors);
  module.def("load_detector", &io::load_detector);
  module.def("load_detector_with_modules", &io::load_detector_with_modules);
  module.def("map_files_of", &io::map_files_of);
  module.def("run_command", [](const std::vector<std::string>& arguments) {
    std::vector<const char*> argv{"trellis"};
    for (const std::string& argument : arguments) argv.push_back(argument.c_str());
    return command::run(static_cast<int>(argv.size()), argv.data());
  });

  python::bind_acts(module);
  python::bind_calibration(module);
  python::bind_parameters(module);
  python::bind_pixels(module);
  python::bind_samples(module);
  python::bind_tracker(module);
  python::bind_analysis(module);
}
