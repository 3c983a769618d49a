#include "core/range/loss_forest.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace hone {
namespace {

constexpr int kSplitsTried = 12;
constexpr size_t kLargestLeaf = 2;
// A strategy's trees learn from at most this many cells, which bounds the time to grow them.
constexpr size_t kMostExamples = 4000;

}  // namespace

LossForest::LossForest(const TimingTable& table, Rng& rng)
    : table_(table), row_features_(table.rows.size(), {0}) {
  for (const size_t alignment : {0, 1}) {
    for (size_t k = 0; k < table.rows[0].sizes.size(); ++k) {
      const auto feature = [&](const TimingTable::Row& row) {
        return hone_impl_coordinate(row.sizes.data(), 2 * k + alignment);
      };
      if (std::ranges::equal(table.rows, table.rows, {}, feature,
                             [&](const auto&) { return feature(table.rows[0]); })) {
        continue;
      }
      log_size_count_ += alignment == 0 ? 1 : 0;
      for (size_t row = 0; row < table.rows.size(); ++row) {
        row_features_[row].push_back(feature(table.rows[row]));
      }
    }
  }

  std::map<int, std::vector<std::pair<std::vector<float>, float>>> results;
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    if (table.columns[column].result_count == 0) continue;
    for (int row = 0; row < std::ssize(table.rows); ++row) {
      if (!table.columns[column].cells[row].has_result()) continue;
      std::vector<float> features = row_features_[row];
      std::ranges::copy(FeaturesOfColumn(column), std::back_inserter(features));
      results[table.columns[column].member.strategy].emplace_back(std::move(features),
                                                                  table.Loss(row, column));
    }
  }
  for (const auto& [strategy, own] : results) {
    StrategyForest& forest = forests_[strategy];
    forest.feature_count = static_cast<int>(own[0].first.size());
    forest.nodes.resize(kTreeCount);
    std::vector<Example> examples;
    for (const auto& [features, loss] : own) examples.push_back({features.data(), loss});
    for (int tree = 0; tree < kTreeCount; ++tree) {
      std::ranges::shuffle(examples, rng);
      Grow(forest, tree, std::span(examples).first(std::min(examples.size(), kMostExamples)), rng);
    }
  }
}

const std::vector<float>& LossForest::FeaturesOfColumn(int column) {
  column_features_.resize(table_.columns.size());
  std::vector<float>& features = column_features_[column];
  if (!features.empty()) return features;
  for (const auto& [name, text] : table_.columns[column].member.params) {
    float number = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, number).ptr != end || !std::isfinite(number)) {
      features.push_back(codes_of_texts_.try_emplace(text, codes_of_texts_.size()).first->second);
    } else {
      features.push_back(number >= 1 ? std::log2(number) : number - 1);
    }
  }
  return features;
}

// Sums of a few features stand for such things as a tile's area, or a size over a tile's width.
LossForest::Node LossForest::RandomSplit(int feature_count, Rng& rng) const {
  const int row_feature_count = static_cast<int>(row_features_[0].size());
  const int parameter_count = feature_count - row_feature_count;
  Node node;
  const int term_count = rng() % 2 == 0 ? 1 : 2 + static_cast<int>(rng() % (kMostTerms - 1));
  for (int k = 0; k < term_count; ++k) {
    const bool is_of_row = parameter_count == 0 || rng() % 2 == 0;
    const int row_choices = term_count == 1 ? row_feature_count - 1 : log_size_count_;
    if (is_of_row && row_choices == 0) continue;
    node.terms[k] =
        is_of_row ? 1 + rng() % row_choices : row_feature_count + rng() % parameter_count;
    node.signs[k] = (rng() % 4 == 0) == is_of_row ? -1 : 1;
  }
  return node;
}

void LossForest::Grow(StrategyForest& forest, int node, std::span<Example> examples, Rng& rng) {
  const auto count = static_cast<float>(examples.size());
  float total = 0;
  for (const Example& example : examples) total += example.loss;
  const bool are_alike = std::ranges::all_of(
      examples, [&](const Example& example) { return example.loss == examples[0].loss; });
  forest.nodes[node].value = total / count;
  if (examples.size() <= kLargestLeaf || are_alike) return;

  Node best;
  float best_gain = -1;
  scratch_.resize(std::max(scratch_.size(), examples.size()));
  for (int attempt = 0; attempt < kSplitsTried; ++attempt) {
    Node split = RandomSplit(forest.feature_count, rng);
    float low = HUGE_VALF, high = -HUGE_VALF;
    for (size_t k = 0; k < examples.size(); ++k) {
      scratch_[k] = split.Project(examples[k].features);
      low = std::min(low, scratch_[k]);
      high = std::max(high, scratch_[k]);
    }
    split.value = low + (high - low) * std::generate_canonical<float, 24>(rng);
    float left_count = 0, left_total = 0;
    for (size_t k = 0; k < examples.size(); ++k) {
      const float is_left = scratch_[k] < split.value ? 1 : 0;
      left_count += is_left;
      left_total += is_left * examples[k].loss;
    }
    if (left_count == 0 || left_count == count) continue;
    const float right_total = total - left_total;
    const float gain =
        left_total * left_total / left_count + right_total * right_total / (count - left_count);
    if (gain > best_gain) std::tie(best, best_gain) = std::pair(split, gain);
  }
  if (best_gain < 0) return;

  const auto right = std::ranges::partition(examples, [&](const Example& example) {
    return best.Project(example.features) < best.value;
  });
  best.left = static_cast<int>(forest.nodes.size());
  forest.nodes[node] = best;
  forest.nodes.resize(forest.nodes.size() + 2);
  Grow(forest, best.left, {examples.begin(), right.begin()}, rng);
  Grow(forest, best.left + 1, right, rng);
}

LossForest::Predictions LossForest::Predict(int row, int column) {
  Predictions predictions;
  const auto forest = forests_.find(table_.columns[column].member.strategy);
  if (forest == forests_.end()) {
    for (int tree = 0; tree < kTreeCount; ++tree) {
      predictions[tree] = TimingTable::kWorstLoss * static_cast<float>(tree) / kTreeCount;
    }
    return predictions;
  }
  scratch_ = row_features_[row];
  const std::vector<float>& own = FeaturesOfColumn(column);
  scratch_.insert(scratch_.end(), own.begin(), own.end());
  const std::vector<Node>& nodes = forest->second.nodes;
  for (int tree = 0; tree < kTreeCount; ++tree) {
    const Node* node = &nodes[tree];
    while (node->left != 0) {
      node = &nodes[node->left + (node->Project(scratch_.data()) < node->value ? 0 : 1)];
    }
    predictions[tree] = node->value;
  }
  return predictions;
}

}  // namespace hone
