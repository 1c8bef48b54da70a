#pragma once

#include <tracking/simd/real.hpp>

/// Functions that work on every Real. The polynomials are minimax fits of the stated relative error.
namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr float pi = 3.14159265F;
inline constexpr float tiny = 1e-12F;  ///< keeps a denominator from zero; far below any squared length or angle
inline constexpr float huge = 1e12F;   ///< stands for "never" and "anywhere"; its square is still finite

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real square(Real x) {
  return x * x;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real clamp(Real x, std::type_identity_t<Real> low, std::type_identity_t<Real> high) {
  return min(max(x, low), high);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real with_sign_of(Real sign, Real magnitude) {
  return select(sign < 0.F, -magnitude, magnitude);
}

/// x, or +-tiny if it is nearer to zero.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real nonzero(Real x) {
  return with_sign_of(x, max(abs(x), Real{tiny}));
}

/// atan(x) / x for x^2 <= 1, to 1e-7.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real atan_series(Real x2) {
  // Far below the error of the series. It keeps x^8 from being subnormal, which is slow on Intel's cores.
  constexpr float least = 1e-9F;
  x2 += least;
  const Real x4 = x2 * x2;
  const Real low = 1.F - 0.333323914F * x2 + x4 * (0.199742102F - 0.140413034F * x2);
  const Real high = 0.0996840196F - 0.0602020733F * x2 + x4 * (0.0247332884F - 0.0048223116F * x2);
  return low + x4 * x4 * high;
}

/// atan(x) / x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real atan_ratio(Real x) {
  // One call of the series serves both ranges, so that a lane's rounding does not depend on the others.
  const auto is_large = abs(x) > Real{1.F};
  const bool any_large = seldom(any(is_large));
  Real inverse = 1.F;
  if (any_large) inverse = 1.F / max(abs(x), Real{1.F});
  const Real series = atan_series(square(select(is_large, inverse, x)));
  return any_large ? select(is_large, inverse * (pi / 2 - inverse * series), series) : series;
}

/// asin(x) / x, to about 1e-4: enough for the automaton. Beyond |x| = 1 it stays at pi / 2.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real asin_ratio(Real x) {
  const Real w = 1.F - sqrt(rough(max(1.F - x * x, Real{0.F}))), w2 = w * w;
  return 1.F + w * (1.F / 3) + w2 * (0.1293951F + 0.0830252F * w + w2 * (0.0554600F * w - 0.0305026F));
}

/// sin(x) / x for |x| <= pi / 2, to 1e-8.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sin_ratio(Real x) {
  const Real x2 = x * x;
  return 1.F + x2 * (-0.166666595F + x2 * (0.00833306624F + x2 * (2.60577951e-06F * x2 - 0.000198096023F)));
}

template <class Real>
struct SineCosine {
  Real sine, cosine;

  KOKKOS_FORCEINLINE_FUNCTION explicit SineCosine(Real angle) {
    constexpr float most_turns = 1e6F;  // beyond this a float holds no angle
    const Real turns = clamp(angle * (0.5F / pi), -most_turns, most_turns);
    const Real reduced = clamp(angle - 2 * pi * as_real(truncated(turns + with_sign_of(turns, Real{0.5F}))), -pi, pi);
    const Real complement = pi / 2 - abs(reduced);
    const Real folded = with_sign_of(reduced, min(abs(reduced), pi - abs(reduced)));
    sine = folded * sin_ratio(folded);
    cosine = complement * sin_ratio(complement);
  }
};

/// The angle of (x, y), in [-pi, pi].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real azimuth_of(Real x, Real y) {
  const Real ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), Real{tiny});
  Real angle = ratio * atan_series(ratio * ratio);
  angle = select(abs(y) > abs(x), pi / 2 - angle, angle);
  return with_sign_of(y, select(x < 0.F, pi - angle, angle));
}

/// The natural logarithm of a positive x, to 2e-5 absolute.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log(Real x) {
  Real exponent;
  const Real m = split_exponent(x, exponent) - 1.F;
  const Real m2 = m * m;
  return 0.69314718F * exponent +
         m * (1.F - 0.499300915F * m + m2 * (0.332432439F - 0.275079957F * m + 0.224761752F * m2));
}

}  // namespace trellis::detail::inline TRELLIS_TARGET
