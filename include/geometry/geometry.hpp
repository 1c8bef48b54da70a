#pragma once

// The numbers that describe a detector, and validate() to check them.
#include <geometry/description.hpp>
#include <geometry/validation.hpp>
