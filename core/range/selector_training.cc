#include "core/range/selector_training.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <charconv>
#include <set>

#include "core/range/portfolio.h"

namespace hone {
namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

// The scales of a size's logarithm and of its alignment.
constexpr float kSizeScale = 0.2;
constexpr float kAlignmentScale = 0.03;
// What a loss is before anything is known, and the variances of the model's parts around that.
constexpr float kPriorLoss = 0.5;
constexpr float kSmoothVariance = 0.1;
constexpr float kOffsetVariance = 1;
constexpr float kSlopeVariance = 0.25;
constexpr float kShiftVariance = 0.1;
// A loss is trusted less where it is large, since the member is not chosen there anyway, and where
// it is only predicted.
constexpr float kNoise = 0.03;
constexpr float kNoisePerLoss = 0.06;
constexpr float kNoiseOfPrediction = 0.12;
// A tiling must raise the logarithm of the likelihood by this much, since thousands are tried.
constexpr float kLeastEvidence = 2.5;
constexpr int kLargestTile = 4096;
constexpr size_t kMostTiles = 12;
constexpr int kMostSlots = 1200;
constexpr size_t kMostTiledSizes = 4;

// One member's losses at the points where it is valid, and the model of them.
class MemberModel {
 public:
  MemberModel(RangeSearch& search, int column, const std::vector<int>& rows,
              const MatrixXf& similarity)
      : member_(search.table().columns[column].member) {
    std::vector<float> losses, noises;
    for (int point = 0; point < std::ssize(rows); ++point) {
      const float loss = search.ExpectedLoss(rows[point], column);
      if (loss == kInvalidLoss) continue;
      const bool is_known = search.table().columns[column].cells[rows[point]].has_result();
      points_.push_back(point);
      sizes_.push_back(search.table().rows[rows[point]].sizes.data());
      losses.push_back(loss);
      noises.push_back(kNoise + kNoisePerLoss * loss + (is_known ? 0 : kNoiseOfPrediction));
    }
    losses_ = VectorXf::Map(losses.data(), std::ssize(losses));
    MatrixXf covariance = kSmoothVariance * similarity(points_, points_).array() + kOffsetVariance;
    covariance.diagonal() += VectorXf::Map(noises.data(), std::ssize(noises)).cwiseAbs2();
    precision_ = smooth_precision_ =
        covariance.llt().solve(MatrixXf::Identity(covariance.rows(), covariance.cols()));
  }

  // Finds the tilings that best explain the losses less `shifts`. `varying` has the positions of
  // the sizes that differ between points. `units` is the device's compute units, or 0 if unknown.
  void FindTilings(const VectorXf& shifts, const std::vector<int>& varying, int units) {
    tilings_.clear();
    precision_ = smooth_precision_;
    while (tilings_.size() < HONE_IMPL_TILINGS && !points_.empty()) {
      const VectorXf residuals = precision_ * Targets(shifts);
      std::vector<Tiling> tilings = Best(CoarseTilings(varying, units), residuals, 4);
      if (units == 0) tilings = Best(WithAnySlots(tilings), residuals, 1);
      if (tilings.empty() || tilings[0].slope < kLeastEvidence) return;
      tilings_.push_back(tilings[0]);
      const VectorXf wastes = Wastes(tilings[0]);
      const VectorXf solved = precision_ * wastes;
      precision_ -= solved * solved.transpose() / (wastes.dot(solved) + 1 / kSlopeVariance);
    }
  }

  // Adds how far each loss lies above what the member's other points predict, weighted by the
  // precision of that prediction.
  void AddSurprises(const VectorXf& shifts, VectorXf& sums, VectorXf& precisions) const {
    sums(points_) += precision_ * Targets(shifts);
    precisions(points_) += precision_.diagonal();
  }

  const std::vector<Tiling>& tilings() const { return tilings_; }

  void AppendTo(Selector& selector, const VectorXf& shifts) const {
    const VectorXf solved = precision_ * Targets(shifts);
    const size_t start = selector.weights.size();
    selector.weights.resize(start + selector.width());
    for (size_t k = 0; k < points_.size(); ++k) {
      selector.weights[start + points_[k]] = kSmoothVariance * solved[static_cast<int>(k)];
    }
    selector.offsets.push_back(kPriorLoss + kOffsetVariance * solved.sum());
    for (size_t k = 0; k < HONE_IMPL_TILINGS; ++k) {
      Tiling& tiling = selector.tilings.emplace_back(Tiling{0, -1, 1, 1, 1, 0, 0});
      if (k >= tilings_.size()) continue;
      tiling = tilings_[k];
      tiling.slope = kSlopeVariance * Wastes(tiling).dot(solved);
    }
  }

 private:
  VectorXf Targets(const VectorXf& shifts) const {
    return (losses_ - shifts(points_)).array() - kPriorLoss;
  }

  VectorXf Wastes(const Tiling& tiling) const {
    return VectorXf::NullaryExpr(
        std::ssize(sizes_), [&](Eigen::Index k) { return hone_impl_waste(&tiling, sizes_[k]); });
  }

  std::vector<Tiling> CoarseTilings(const std::vector<int>& varying, int units) const {
    std::vector<std::pair<int, bool>> waves = {{1, false}};
    for (const int slots : {8, 32, 128, 512}) {
      if (units == 0) waves.emplace_back(slots, false);
    }
    for (int factor = 1; factor <= 4 && units > 0; ++factor) {
      waves.insert(waves.end(), {{factor * units, false}, {factor * units, true}});
      waves.emplace_back(std::max(2, units >> factor), false);
    }
    const std::set<int> tiles = LikelyTiles(member_);
    std::vector<Tiling> tilings;
    for (const auto& [slots, splits] : waves) {
      for (const int first : varying) {
        for (const int first_tile : tiles) {
          tilings.push_back({first, -1, first_tile, 1, slots, splits});
          for (const int second : varying) {
            if (second <= first) continue;
            for (const int tile : tiles) {
              tilings.push_back({first, second, first_tile, tile, slots, splits});
            }
          }
        }
      }
    }
    return tilings;
  }

  static std::vector<Tiling> WithAnySlots(const std::vector<Tiling>& coarse) {
    std::vector<Tiling> tilings;
    for (Tiling tiling : coarse) {
      const int most = std::min(4 * tiling.slots, kMostSlots);
      for (tiling.slots = std::max(1, tiling.slots / 4); tiling.slots <= most;
           tiling.slots += 1 + tiling.slots / 128) {
        tilings.push_back(tiling);
      }
    }
    return tilings;
  }

  // Gives the `count` tilings with the most evidence, which it puts in their `slope`.
  std::vector<Tiling> Best(std::vector<Tiling> tilings, const VectorXf& residuals,
                           size_t count) const {
    MatrixXf wastes(std::ssize(sizes_), std::ssize(tilings));
    for (int k = 0; k < wastes.cols(); ++k) wastes.col(k) = Wastes(tilings[k]);
    const VectorXf fits = wastes.transpose() * residuals;
    const VectorXf sizes = (precision_ * wastes).cwiseProduct(wastes).colwise().sum();
    for (int k = 0; k < wastes.cols(); ++k) {
      const float spread = std::max(0.0f, sizes[k]) * kSlopeVariance;
      const float fit = std::max(0.0f, fits[k]);  // Waste never makes a member faster.
      tilings[k].slope = (fit * fit * kSlopeVariance / (1 + spread) - std::log1p(spread)) / 2;
    }
    std::ranges::stable_sort(tilings, std::greater(), &Tiling::slope);
    tilings.resize(std::min(count, tilings.size()));
    return tilings;
  }

  const Member& member_;
  std::vector<int> points_;
  std::vector<const int64_t*> sizes_;
  VectorXf losses_;
  MatrixXf smooth_precision_;  // The inverse of the covariance, without the tilings and with them.
  MatrixXf precision_;
  std::vector<Tiling> tilings_;
};

// A loss is measured against its row's best, whose own luck then shows in all members' losses. That
// has no effect on their order, so it is estimated for each point, as a shift to take off.
void RefineShifts(const std::vector<MemberModel>& models, VectorXf& shifts) {
  constexpr int kSteps = 4;
  constexpr float kDamping = 0.7;
  for (int step = 0; step < kSteps; ++step) {
    VectorXf sums = -shifts / kShiftVariance;
    VectorXf precisions = VectorXf::Constant(shifts.size(), 1 / kShiftVariance);
    for (const MemberModel& model : models) model.AddSurprises(shifts, sums, precisions);
    shifts += kDamping * sums.cwiseQuotient(precisions);
  }
}

// Takes the slots of the tiling with the most evidence for the number of compute units. 0 if none.
int GuessUnits(const std::vector<MemberModel>& models) {
  constexpr int kLeastUnits = 64;  // Fewer slots are usually a part of the device.
  Tiling surest{};
  for (const MemberModel& model : models) {
    for (const Tiling& tiling : model.tilings()) {
      if (tiling.slots >= kLeastUnits && tiling.slope > surest.slope) surest = tiling;
    }
  }
  return surest.slots;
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
  std::vector<int> numbers = {1};
  for (const auto& [name, text] : member.params) {
    int number = 0;
    const char* const end = text.data() + text.size();
    const bool is_whole = std::from_chars(text.data(), end, number).ptr == end;
    if (is_whole && number > 1 && number <= kLargestTile) numbers.push_back(number);
  }
  std::set<int> tiles;
  for (size_t a = 0; a < numbers.size(); ++a) {
    for (size_t b = 0; b < std::max<size_t>(a, 1); ++b) {
      if (numbers[a] * numbers[b] <= kLargestTile) tiles.insert(numbers[a] * numbers[b]);
    }
  }
  while (tiles.size() > kMostTiles) tiles.erase(std::prev(tiles.end()));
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
  const MatrixXf similarity = MatrixXf::NullaryExpr(count, count, [&](auto a, auto b) {
    return hone_impl_similarity((places.row(a) - places.row(b)).squaredNorm());
  });
  std::vector<MemberModel> models;
  models.reserve(portfolio.size());
  for (const int column : portfolio) models.emplace_back(search, column, rows, similarity);

  VectorXf shifts = VectorXf::Zero(count);
  const auto find_tilings = [&](int units) {
    RefineShifts(models, shifts);
    for (MemberModel& model : models) model.FindTilings(shifts, varying, units);
  };
  if (compute_units <= 0) find_tilings(0);
  find_tilings(compute_units > 0 ? std::min(compute_units, kMostSlots) : GuessUnits(models));
  RefineShifts(models, shifts);
  for (const MemberModel& model : models) model.AppendTo(selector, shifts);
  return selector;
}

}  // namespace hone
