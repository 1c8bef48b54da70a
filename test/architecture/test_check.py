#!/usr/bin/env python3
"""Each rule of check.py can fail. This uses unittest, because it runs before anything is installed with pip."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check

OPENS = "namespace trellis::detail::inline TRELLIS_TARGET {\n"


def faults(file: str, text: str) -> str:
    return "\n".join(check.faults_of(file, text))


class Rules(unittest.TestCase):
    def test_allowed_includes(self) -> None:
        for file, header in [
            ("include/tracking/seeding/a.hpp", "<tracking/seeding/b.hpp>"),
            ("include/tracking/seeding/a.hpp", '"b.hpp"'),
            ("include/tracking/seeding/a.hpp", "<tracking/edm/b.hpp>"),
            ("include/tracking/simd/a.hpp", "<tracking/settings.hpp>"),
            ("include/tracking/simd/a.hpp", "<geometry/topology.hpp>"),
            ("include/tracking/result.hpp", "<tracking/hit.hpp>"),
            ("include/tracking/tracker_pool.hpp", "<tracking/tracker.hpp>"),
            ("include/tracking/explain.hpp", "<tracking/diagnostics/b.hpp>"),
            ("src/a.cpp", "<tracking/tracker.hpp>"),
            ("include/io/a.hpp", "<io/errors.hpp>"),
            ("examples/a.cpp", "<io/files.hpp>"),
        ]:
            with self.subTest(file=file, header=header):
                self.assertEqual(faults(file, f"#include {header}\n" + OPENS * file.startswith("include")), "")

    def test_refused_includes(self) -> None:
        for file, header in [
            ("include/tracking/kalman/a.hpp", "<tracking/detector/b.hpp>"),
            ("include/tracking/finding/a.hpp", "<tracking/seeding/b.hpp>"),
            ("include/tracking/finding/a.hpp", '"tracking/seeding/b.hpp"'),
            ("include/tracking/finding/a.hpp", '"../seeding/b.hpp"'),
            ("include/tracking/diagnostics/a.hpp", "<tracking/tracker.hpp>"),
            ("include/tracking/result.hpp", "<tracking/simd/b.hpp>"),
            ("include/tracking/compiled_tracker.hpp", "<tracking/tracker.hpp>"),
            ("include/geometry/a.hpp", "<tracking/hit.hpp>"),
            ("include/tracking/tracker.hpp", "<io/files.hpp>"),
            ("include/geometry/a.hpp", "<io/files.hpp>"),
            ("bench/a.cpp", "<tracking/edm/b.hpp>"),
        ]:
            with self.subTest(file=file, header=header):
                self.assertIn(f"{file}:1: it may not include", faults(file, f"#include {header}\n"))

    def test_an_unknown_folder_or_public_header(self) -> None:
        self.assertIn("misc has no place", faults("include/tracking/misc/a.hpp", OPENS))
        self.assertIn("misc.hpp has no place", faults("include/tracking/misc.hpp", ""))

    def test_the_namespace_of_the_instruction_set(self) -> None:
        self.assertIn("must open", faults("include/tracking/edm/a.hpp", f"// {OPENS}namespace trellis::detail {{"))
        self.assertEqual(faults("include/tracking/simd/target.hpp", ""), "")

    def test_clients_name_no_detail(self) -> None:
        for line in ["detail::f();", "trellis::detail::f();", "::trellis::detail::A a;", "namespace trellis::detail {"]:
            with self.subTest(line=line):
                self.assertIn("not public", faults("src/a.cpp", line))
        self.assertEqual(faults("python/a.cpp", "pybind11::detail::f();  // not detail::f"), "")

    def test_the_mark_on_launchers(self) -> None:
        body = "void f() {\n  launch(KOKKOS_LAMBDA(int i) {});\n}\n"
        self.assertEqual(faults("include/tracking/tracker.hpp", f"TRELLIS_LAUNCHER {body}"), "")
        self.assertIn(":5: its function", faults("include/tracking/tracker.hpp", f"TRELLIS_LAUNCHER {body}{body}"))

    def test_a_fault_fails_the_script(self) -> None:
        with tempfile.TemporaryDirectory() as root:
            source = Path(root, "examples", "deep", "a.cpp")
            source.parent.mkdir(parents=True)
            for text, status in [("f();", 0), ("detail::f();", 1)]:
                source.write_text(text)
                outcome = subprocess.run([sys.executable, check.__file__, root], capture_output=True)
                self.assertEqual(outcome.returncode, status)


if __name__ == "__main__":
    unittest.main()
