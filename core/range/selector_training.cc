#include "core/range/selector_training.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "core/range/portfolio.h"

namespace hone {
namespace {

using Eigen::ArrayXf;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

// The scales of a size's logarithm and of its alignment.
constexpr float kSizeScale = 0.12;
constexpr float kAlignmentScale = 0.03;
// What a loss is before anything is known, and the variances of the model's parts around that.
constexpr float kPriorLoss = 0.5;
constexpr float kSmoothVariance = 0.25;
constexpr float kOffsetVariance = 1;
constexpr float kSlopeVariance = 0.1;
constexpr float kShiftVariance = 0.3;
// A loss is trusted less where it is large, since the member is not chosen there anyway, and where
// it is only predicted.
constexpr float kNoise = 0.05;
constexpr float kNoisePerLoss = 0.03;
constexpr float kNoiseOfPrediction = 0.25;
// A tiling must raise the logarithm of the likelihood by this much.
constexpr float kLeastEvidence = 1.5;
constexpr int kLargestTile = 4096;
constexpr size_t kMostTiles = 12;
constexpr size_t kMostFormulas = 200;
constexpr size_t kMostTiledSizes = 4;
constexpr int kMostUnits = 1200;
constexpr int kMostGuessedUnits = 320;

// 1, and then each parameter's value, or 0 if it could not be a factor of a tile's extent.
std::vector<int> Factors(const Member& member) {
  std::vector<int> factors = {1};
  for (const auto& [name, text] : member.params) {
    int number = 0;
    const char* const end = text.data() + text.size();
    const bool is_whole = std::from_chars(text.data(), end, number).ptr == end;
    factors.push_back(is_whole && number > 0 && number <= kLargestTile ? number : 0);
  }
  return factors;
}

// The extent that each formula gives: 1, a parameter, or the product of two. A position stands for
// the same formula in all members of a strategy.
std::vector<int> Extents(const Member& member) {
  const std::vector<int> factors = Factors(member);
  std::vector<int> extents;
  for (size_t a = 0; a < factors.size(); ++a) {
    for (size_t b = 0; b < std::max<size_t>(a, 1); ++b) extents.push_back(factors[a] * factors[b]);
  }
  return extents;
}

// How many tiles run at once, and whether fewer tiles split up to fill those slots.
using Waves = std::vector<std::pair<int, bool>>;

// A unit may run several tiles at once, and a tile may take several units.
Waves LikelyWaves(int units) {
  Waves waves = {{1, false}};
  for (int factor = 1; factor <= 4; ++factor) {
    waves.insert(waves.end(), {{factor * units, false}, {factor * units, true}});
    waves.emplace_back(std::max(2, units >> factor), false);
  }
  return waves;
}

// One member's losses at the points where it is valid, and the model of them.
class MemberModel {
 public:
  MemberModel(RangeSearch& search, int column, const std::vector<int>& rows,
              const MatrixXd& similarity)
      : member_(search.table().columns[column].member) {
    std::vector<double> losses, noises;
    for (int point = 0; point < std::ssize(rows); ++point) {
      const float loss = search.ExpectedLoss(rows[point], column);
      if (loss == kInvalidLoss) continue;
      const bool is_known = search.table().columns[column].cells[rows[point]].has_result();
      points_.push_back(point);
      sizes_.push_back(search.table().rows[rows[point]].sizes.data());
      losses.push_back(loss - kPriorLoss);
      noises.push_back(kNoise + kNoisePerLoss * loss + (is_known ? 0 : kNoiseOfPrediction));
    }
    targets_ = losses_ = VectorXd::Map(losses.data(), std::ssize(losses));
    MatrixXd covariance = kSmoothVariance * similarity(points_, points_).array() + kOffsetVariance;
    covariance.diagonal() += VectorXd::Map(noises.data(), std::ssize(noises)).cwiseAbs2();
    precision_ = covariance.llt().solve(MatrixXd::Identity(covariance.rows(), covariance.cols()));
    rough_precision_ = precision_.cast<float>();
  }

  const Member& member() const { return member_; }

  // Adds the member's terms to the linear equations whose solution is the likeliest shifts.
  void AddToShiftEquations(MatrixXd& left, VectorXd& right) const {
    left(points_, points_) += precision_;
    right(points_) += precision_ * losses_;
  }

  void SetShifts(const VectorXd& shifts) { targets_ = losses_ - shifts(points_); }

  // How much each of `waves` over the tiles of `cut` would raise the logarithm of the likelihood.
  ArrayXf Evidence(const Tiling& cut, const Waves& waves) const {
    MatrixXf wastes(std::ssize(sizes_), std::ssize(waves));
    for (int k = 0; k < wastes.cols(); ++k) wastes.col(k) = Wastes(InWaves(cut, waves[k]));
    const MatrixXf solved = rough_precision_ * wastes;
    // Waste never makes a member faster.
    const ArrayXf fits = (solved.transpose() * targets_.cast<float>()).array().max(0);
    const ArrayXf spreads =
        kSlopeVariance * solved.cwiseProduct(wastes).colwise().sum().array().max(0);
    return (fits.square() * kSlopeVariance / (1 + spreads) - spreads.log1p()) / 2;
  }

  // The same for the mixture of all `waves`, and of no tiling at all.
  float MixedEvidence(const Tiling& cut, const Waves& waves) const {
    const ArrayXf each = Evidence(cut, waves);
    const float most = std::max(0.0f, each.maxCoeff());
    return most + std::log(((each - most).exp().mean() + std::exp(-most)) / 2);
  }

  // Adds the likeliest of `waves` over the tiles of `cut`, if there is evidence for it.
  void AddTiling(const Tiling& cut, const Waves& waves) {
    size_t best = 0;
    if (Evidence(cut, waves).maxCoeff(&best) < kLeastEvidence) return;
    const VectorXd wastes = Wastes(tilings_.emplace_back(InWaves(cut, waves[best]))).cast<double>();
    const VectorXd solved = precision_ * wastes;
    precision_ -= solved * solved.transpose() / (wastes.dot(solved) + 1 / kSlopeVariance);
    rough_precision_ = precision_.cast<float>();
  }

  void AppendTo(Selector& selector) const {
    const VectorXd solved = precision_ * targets_;
    const size_t start = selector.weights.size();
    selector.weights.resize(start + selector.width());
    for (int k = 0; k < solved.size(); ++k) {
      selector.weights[start + points_[k]] = static_cast<float>(kSmoothVariance * solved[k]);
    }
    selector.offsets.push_back(static_cast<float>(kPriorLoss + kOffsetVariance * solved.sum()));
    for (size_t k = 0; k < HONE_IMPL_TILINGS; ++k) {
      Tiling& tiling = selector.tilings.emplace_back(Tiling{0, -1, 1, 1, 1, 0, 0});
      if (k >= tilings_.size()) continue;
      tiling = tilings_[k];
      tiling.slope = static_cast<float>(kSlopeVariance * Wastes(tiling).cast<double>().dot(solved));
    }
  }

 private:
  static Tiling InWaves(Tiling cut, std::pair<int, bool> wave) {
    std::tie(cut.slots, cut.splits) = wave;
    return cut;
  }

  Eigen::VectorXf Wastes(const Tiling& tiling) const {
    return Eigen::VectorXf::NullaryExpr(
        std::ssize(sizes_), [&](Eigen::Index k) { return hone_impl_waste(&tiling, sizes_[k]); });
  }

  const Member& member_;
  std::vector<int> points_;
  std::vector<const int64_t*> sizes_;
  VectorXd losses_;
  VectorXd targets_;          // The losses less their points' shifts.
  MatrixXd precision_;        // The inverse of the covariance, with the tilings found so far.
  MatrixXf rough_precision_;  // A copy that is quicker to multiply by.
  std::vector<Tiling> tilings_;
};

// A loss is measured against its row's best, whose own luck then shows in all members' losses. That
// has no effect on their order, so it is estimated for each point, as a shift to take off.
void FitShifts(std::vector<MemberModel>& models, Eigen::Index point_count) {
  MatrixXd left = MatrixXd::Identity(point_count, point_count) / kShiftVariance;
  VectorXd right = VectorXd::Zero(point_count);
  for (const MemberModel& model : models) model.AddToShiftEquations(left, right);
  const VectorXd shifts = left.llt().solve(right);
  for (MemberModel& model : models) model.SetShifts(shifts);
}

// Members, and how each cuts the sizes into tiles. A cut is a tiling without its waves.
using Cuts = std::vector<std::pair<MemberModel*, Tiling>>;

// For each distinct formula, the extent in each of one strategy's members, or 0 if it is unlikely.
std::vector<std::vector<int>> Formulas(const std::vector<MemberModel*>& kin) {
  std::vector<std::vector<int>> formulas;
  for (size_t member = 0; member < kin.size(); ++member) {
    const std::vector<int> extents = Extents(kin[member]->member());
    const std::set<int> likely = LikelyTiles(kin[member]->member());
    formulas.resize(std::max(formulas.size(), extents.size()), std::vector<int>(kin.size()));
    for (size_t k = 0; k < extents.size(); ++k) {
      if (likely.contains(extents[k])) formulas[k][member] = extents[k];
    }
  }
  std::set<std::vector<int>> seen;
  std::erase_if(formulas, [&](const auto& formula) { return !seen.insert(formula).second; });
  formulas.resize(std::min(formulas.size(), kMostFormulas));
  return formulas;
}

// Finds the cut with the most evidence among the members of one strategy. They share their code,
// so they cut the same sizes, by the same formulas of their parameters. That leaves far fewer cuts
// that fit by chance than each member would find alone. `varying` has the sizes that may be cut.
Cuts FindCutsOfStrategy(const std::vector<MemberModel*>& kin, const std::vector<int>& varying,
                        const Waves& waves) {
  Cuts best;
  float most = kLeastEvidence;
  std::map<std::array<int, 5>, float> known;  // Many formulas give a member the same tiles.
  const auto consider = [&](int first, int second, const auto& across, const auto& down) {
    Cuts cuts;
    float total = 0;
    for (int k = 0; k < std::ssize(kin); ++k) {
      if (across[k] == 0 || down[k] == 0) continue;
      const Tiling cut{first, second, across[k], down[k]};
      const auto [entry, is_new] = known.try_emplace({k, first, second, across[k], down[k]});
      if (is_new) entry->second = kin[k]->MixedEvidence(cut, waves);
      total += entry->second;
      cuts.emplace_back(kin[k], cut);
    }
    if (total > most) std::tie(most, best) = std::pair(total, std::move(cuts));
  };
  const std::vector<std::vector<int>> formulas = Formulas(kin);
  for (const int first : varying) {
    for (const std::vector<int>& across : formulas) {
      consider(first, -1, across, std::vector(kin.size(), 1));
      for (const int second : varying) {
        if (second <= first) continue;
        for (const std::vector<int>& down : formulas) consider(first, second, across, down);
      }
    }
  }
  return best;
}

Cuts FindCuts(std::vector<MemberModel>& models, const std::vector<int>& varying,
              const Waves& waves) {
  std::map<int, std::vector<MemberModel*>> strategies;
  for (MemberModel& model : models) strategies[model.member().strategy].push_back(&model);
  Cuts cuts;
  for (const auto& [strategy, kin] : strategies) {
    std::ranges::copy(FindCutsOfStrategy(kin, varying, waves), std::back_inserter(cuts));
  }
  return cuts;
}

// The number of compute units whose waves best explain all members' losses.
int GuessUnits(std::vector<MemberModel>& models, const std::vector<int>& varying) {
  const Cuts cuts =
      FindCuts(models, varying,
               {{1, false}, {8, false}, {32, false}, {128, false}, {128, true}, {512, false}});
  std::pair<float, int> best = {-HUGE_VALF, 1};
  for (int units = 2; units <= kMostGuessedUnits; units += 2) {
    float total = 0;
    for (const auto& [model, cut] : cuts) total += model->MixedEvidence(cut, LikelyWaves(units));
    best = std::max(best, {total, units});
  }
  return best.second;
}

// Sets the selector's points, and gives their rows: the heaviest in which a member was measured.
std::vector<int> ChoosePoints(const TimingTable& table, const std::vector<int>& portfolio,
                              Selector& selector) {
  const auto score = [&](int row) {
    return [&, row](int column) {
      const Cell& cell = table.columns[column].cells[row];
      return cell.is_measured() ? cell.score : HUGE_VALF;
    };
  };
  const auto fastest = [&](int row) { return std::ranges::min_element(portfolio, {}, score(row)); };
  std::vector<int> rows;
  for (int row = 0; row < std::ssize(table.rows); ++row) {
    if (std::isfinite(score(row)(*fastest(row)))) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, std::greater(), [&](int row) { return table.rows[row].weight; });
  rows.resize(std::min<size_t>(rows.size(), kMostSelectorPoints));
  std::ranges::sort(rows, {}, [&](int row) { return table.rows[row].sizes; });
  for (const int row : rows) {
    std::ranges::copy(table.rows[row].sizes, std::back_inserter(selector.points));
    selector.fastest.push_back(static_cast<int32_t>(fastest(row) - portfolio.begin()));
  }
  return rows;
}

}  // namespace

std::set<int> LikelyTiles(const Member& member) {
  std::set<int> tiles;
  for (const int extent : Extents(member)) {
    if (extent <= kLargestTile) tiles.insert(extent);
  }
  tiles.erase(0);
  while (tiles.size() > kMostTiles) tiles.erase(std::prev(tiles.end()));
  for (const int factor : Factors(member)) tiles.insert(std::max(1, factor));
  return tiles;
}

Selector TrainSelector(RangeSearch& search, const std::vector<int>& portfolio, int compute_units) {
  const TimingTable& table = search.table();
  Selector selector;
  const std::vector<int> rows = ChoosePoints(table, portfolio, selector);
  std::vector<int> varying;
  for (int k = 0; k < std::ssize(table.rows[0].sizes); ++k) {
    const auto differs = [&](int row) {
      return table.rows[row].sizes[k] != table.rows[rows[0]].sizes[k];
    };
    if (std::ranges::any_of(rows, differs) && varying.size() < kMostTiledSizes)
      varying.push_back(k);
    selector.scales.insert(selector.scales.end(), {kSizeScale, kAlignmentScale});
  }
  selector.PlacePoints();

  const auto count = std::ssize(rows);
  const auto places = MatrixXf::Map(selector.coordinates.data(), static_cast<int>(selector.width()),
                                    std::ssize(selector.scales));
  const MatrixXd similarity = MatrixXd::NullaryExpr(count, count, [&](auto a, auto b) {
    return hone_impl_similarity((places.row(a) - places.row(b)).squaredNorm());
  });
  std::vector<MemberModel> models;
  models.reserve(portfolio.size());
  for (const int column : portfolio) models.emplace_back(search, column, rows, similarity);

  FitShifts(models, count);
  const Waves waves = LikelyWaves(compute_units > 0 ? std::min(compute_units, kMostUnits)
                                                    : GuessUnits(models, varying));
  for (int k = 0; k < HONE_IMPL_TILINGS; ++k) {
    for (const auto& [model, cut] : FindCuts(models, varying, waves)) model->AddTiling(cut, waves);
    FitShifts(models, count);
  }
  for (const MemberModel& model : models) model.AppendTo(selector);
  return selector;
}

}  // namespace hone
