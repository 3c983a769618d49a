#ifndef HONE_CORE_RANGE_LOSS_FOREST_H_
#define HONE_CORE_RANGE_LOSS_FOREST_H_

#include <array>
#include <map>
#include <vector>

#include "core/range/timing_table.h"

namespace hone {

// Predicts the losses of a table's unmeasured cells from its measured ones.
//
// Each strategy has a forest of randomized trees. A tree splits on the logarithms of the sizes and
// of the parameters' values, on the sizes' alignments, and on sums and differences of those, so
// parameters' names play no part. Not thread-safe.
class LossForest {
 public:
  static constexpr int kTreeCount = 16;

  // What each tree predicts. Their spread shows how uncertain the prediction is.
  using Predictions = std::array<float, kTreeCount>;

  // The table must outlive the forest. It may gain columns, but not rows.
  LossForest(const TimingTable& table, Rng& rng);

  // For a strategy without results, the predictions are spread from the best to the worst.
  Predictions Predict(int row, int column);

 private:
  static constexpr int kMostTerms = 4;

  // A cell's features are its row's and then its column's. Feature 0 is always 0.
  struct Node {
    float Project(const float* features) const {
      float sum = 0;
      for (int k = 0; k < kMostTerms; ++k) sum += signs[k] * features[terms[k]];
      return sum;
    }

    std::array<uint16_t, kMostTerms> terms{};
    std::array<int8_t, kMostTerms> signs{};
    float value = 0;  // The threshold of the projection, or a leaf's loss.
    int left = 0;     // The right child follows it. 0 in a leaf.
  };

  struct Example {
    const float* features;
    float loss;
  };

  struct StrategyForest {
    std::vector<Node> nodes;  // The roots come first.
    int feature_count = 0;
  };

  const std::vector<float>& FeaturesOfColumn(int column);
  Node RandomSplit(int feature_count, Rng& rng) const;
  void Grow(StrategyForest& forest, int node, std::span<Example> examples, Rng& rng);

  const TimingTable& table_;
  std::vector<std::vector<float>> row_features_;
  std::vector<std::vector<float>> column_features_;
  int log_size_count_ = 0;  // These lead a row's features, after feature 0.
  std::map<std::string, float> codes_of_texts_;
  std::map<int, StrategyForest> forests_;
  std::vector<float> scratch_;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_LOSS_FOREST_H_
