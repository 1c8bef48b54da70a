#pragma once

/// Marks what the library Trellis::io exports. It hides the rest, which so cannot clash with a program's own fmt or
/// Eigen.
#define TRELLIS_IO_EXPORT __attribute__((visibility("default")))
