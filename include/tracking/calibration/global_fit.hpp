#pragma once

#include <Eigen/Cholesky>
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>
#include <tracking/calibration/normal_equations.hpp>
#include <vector>

/// Solves the normal equations with Gaussian priors. Each unknown is a parameter over its prior, which makes the
/// priors' matrix the identity. Derivation: docs/calibration.md#the-global-fit.
namespace trellis::detail::inline TRELLIS_TARGET {
class GlobalMatrix;
}

/// This is how Eigen's iterative solvers take a matrix that is not stored.
template <>
struct Eigen::internal::traits<trellis::detail::GlobalMatrix> : traits<SparseMatrix<double>> {};

namespace trellis::detail::inline TRELLIS_TARGET {

/// The matrix of the unknowns: those of the coarse bodies, and then of the fine ones.
class GlobalMatrix : public Eigen::EigenBase<GlobalMatrix> {
 public:
  using Scalar = double;
  using RealScalar = double;
  using StorageIndex = int;
  enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic, IsRowMajor = 0 };

  std::vector<int> moving;     ///< the bodies with a prior that is not 0
  int coarse = 0;              ///< how many of them are
  std::vector<Matrix6> bases;  ///< of each of them: the twists of its unknowns

  GlobalMatrix(const Hierarchy& bodies, const NormalEquations& equations, const BodyColumns& priors)
      : equations_{&equations}, bodies_{bodies.size()} {
    for (const bool is_coarse : {true, false}) {
      for (int body = 0; body < bodies_; ++body) {
        if (equations.is_coarse(body) != is_coarse || priors.col(body).isZero(0)) continue;
        moving.push_back(body);
        bases.emplace_back(bodies[body].twists * priors.col(body).asDiagonal());
        coarse += is_coarse ? 1 : 0;
      }
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(moving.size()); }
  [[nodiscard]] Eigen::Index rows() const { return 6 * count(); }
  [[nodiscard]] Eigen::Index cols() const { return rows(); }

  /// As NormalEquations::block, by places in `moving`.
  [[nodiscard]] Matrix6 block(int row, int column) const {
    return bases[row].transpose() * equations_->block(moving[row], moving[column]) * bases[column] +
           (row == column ? 1.0 : 0.0) * Matrix6::Identity();
  }

  /// A gradient by the twists, as one by the unknowns.
  [[nodiscard]] Eigen::VectorXd by_unknowns(const BodyColumns& gradient) const {
    Eigen::VectorXd result(rows());
    for (int i = 0; i < count(); ++i) result.segment<6>(6 * i) = bases[i].transpose() * gradient.col(moving[i]);
    return result;
  }

  Eigen::VectorXd operator*(const Eigen::VectorXd& unknowns) const {
    BodyColumns twists = BodyColumns::Zero(6, bodies_);
    for (int i = 0; i < count(); ++i) twists.col(moving[i]) = bases[i] * unknowns.segment<6>(6 * i);
    return by_unknowns(equations_->times(twists)) + unknowns;
  }

 private:
  const NormalEquations* equations_;
  int bodies_;
};

/// The inverse of a GlobalMatrix without what couples a fine body to any other. It is exact for the weak modes of the
/// coarse bodies, on which conjugate gradients would be slow, and it stands in for the covariance.
class BlockPreconditioner {
 public:
  void compute(const GlobalMatrix& matrix) {
    Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(6 * matrix.coarse, 6 * matrix.coarse);
    for (int column = 0; column < matrix.coarse; ++column) {
      for (int row = column; row < matrix.coarse; ++row)
        dense.block<6, 6>(6 * row, 6 * column) = matrix.block(row, column);
    }
    coarse_.compute(dense);
    log_determinant_ = 2 * coarse_.matrixLLT().diagonal().array().log().sum();
    for (int place = matrix.coarse; place < matrix.count(); ++place) {
      const Eigen::LLT<Matrix6> factors{matrix.block(place, place)};
      fine_.emplace_back(factors.solve(Matrix6::Identity()));
      log_determinant_ += 2 * factors.matrixLLT().diagonal().array().log().sum();
    }
  }

  [[nodiscard]] Eigen::ComputationInfo info() const { return coarse_.info(); }

  [[nodiscard]] Eigen::VectorXd solve(Eigen::VectorXd vector) const {
    vector.head(coarse_.rows()) = coarse_.solve(vector.head(coarse_.rows())).eval();
    for (int i = 0; i < std::ssize(fine_); ++i) {
      auto own = vector.segment<6>(coarse_.rows() + 6 * i);
      own = fine_[i] * own;
    }
    return vector;
  }

  [[nodiscard]] double log_determinant() const { return log_determinant_; }
  [[nodiscard]] const std::vector<Matrix6>& fine_covariances() const { return fine_; }

  /// The matrix X whose X' X is the covariance of the coarse unknowns.
  [[nodiscard]] Eigen::MatrixXd coarse_root() const {
    constexpr Eigen::Index panel = 192;  // columns; above each panel of a triangular inverse all is zero
    const Eigen::Index size = coarse_.rows();
    Eigen::MatrixXd root = Eigen::MatrixXd::Identity(size, size);
    for (Eigen::Index first = 0; first < size; first += panel) {
      const Eigen::Index rest = size - first;
      coarse_.matrixLLT()
          .bottomRightCorner(rest, rest)
          .triangularView<Eigen::Lower>()
          .solveInPlace(root.block(first, first, rest, std::min(panel, rest)));
    }
    return root;
  }

 private:
  Eigen::LLT<Eigen::MatrixXd> coarse_;
  std::vector<Matrix6> fine_;
  double log_determinant_ = 0;
};

/// The likeliest parameters of all bodies, and how sure they are.
struct GlobalFit {
  BodyColumns parameters;  ///< mm
  BodyColumns resolved;    ///< of each parameter, the share of its prior's variance that the tracks have removed
  double log_odds = 0;     ///< of these priors, against nothing having moved
  std::vector<int> coarse_bodies;
  Eigen::MatrixXd coarse_root;  ///< X' X is the covariance of their unknowns

  /// `gradient` is that of the detector as drawn. A body whose `priors` are 0 stays there. The search begins at
  /// `start`.
  GlobalFit(const Hierarchy& bodies, const NormalEquations& equations, const BodyColumns& gradient,
            const BodyColumns& priors, const BodyColumns& start)
      : parameters{BodyColumns::Zero(6, bodies.size())}, resolved{parameters} {
    const GlobalMatrix matrix{bodies, equations, priors};
    if (matrix.count() == 0) return;
    Eigen::ConjugateGradient<GlobalMatrix, Eigen::Lower | Eigen::Upper, BlockPreconditioner> solver;
    solver.setTolerance(aligning::solver_tolerance).setMaxIterations(aligning::most_solver_steps).compute(matrix);
    const BlockPreconditioner& blocks = solver.preconditioner();
    require(blocks.info() == Eigen::Success,
            "the alignment's equations are too badly conditioned; lower the uncertainty");

    Eigen::VectorXd unknowns(matrix.rows());
    for (int i = 0; i < matrix.rows(); ++i) {
      const double prior = priors(i % 6, matrix.moving[i / 6]);
      unknowns[i] = prior > 0 ? start(i % 6, matrix.moving[i / 6]) / prior : 0;
    }
    const Eigen::VectorXd goal = -matrix.by_unknowns(gradient), missing = goal - matrix * unknowns;
    const Eigen::VectorXd change = solver.solve(missing);
    // The fall of the chi2 down to the start, and from there on.
    log_odds = (unknowns.dot(goal + missing) + change.dot(missing) - blocks.log_determinant()) / 2;
    unknowns += change;

    coarse_bodies.assign(matrix.moving.begin(), matrix.moving.begin() + matrix.coarse);
    coarse_root = blocks.coarse_root();
    for (int i = 0; i < matrix.rows(); ++i) {
      const int place = i / 6, axis = i % 6, body = matrix.moving[place];
      parameters(axis, body) = unknowns[i] * priors(axis, body);
      const bool is_coarse = place < matrix.coarse;
      resolved(axis, body) = 1 - (is_coarse ? coarse_root.col(i).squaredNorm()
                                            : blocks.fine_covariances()[place - matrix.coarse](axis, axis));
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET
