// A hand-written ranking baseline in float32: sums the context once, multiplies blocks of 64
// items stored factor by factor, and skips a block whose maximum is below the k-th score.
#define Eigen eigen_loop_eigen  // NOLINT(readability-identifier-naming): as in eigen_loop.cpp
#include "peers/eigen_block_scan.h"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"

namespace edgefm::benchmarks {
namespace {

constexpr int kBlockSize = 64;
constexpr int kSegmentSize = 16;
constexpr float kLowestScore = -std::numeric_limits<float>::infinity();

using BlockScores = Eigen::Array<float, kBlockSize, 1>;

// The terms of a context or an item that do not depend on the other side.
template <int kWidth>
struct PartialScore {
  Eigen::Array<float, kWidth, 1> vector = decltype(vector)::Zero();
  float score = 0;
};

struct Weights {
  explicit Weights(const model::FloatModel& model)
      : linear(model.fields[0].linear ? model.tables[*model.fields[0].linear].values.data()
                                      : nullptr),
        factors(model.tables[*model.fields[0].factors].values.data()),
        item_field(model.catalogue->rows.fields[0]) {}

  const float* linear;  // may be null
  const float* factors;
  uint32_t item_field;
};

template <int kFactorCount>
struct FmTerms {
  static constexpr int kWidth = kFactorCount;
  using Factors = Eigen::Array<float, kFactorCount, 1>;

  static PartialScore<kWidth> summarize_context(const Weights& weights, const edgefm_row& row) {
    PartialScore<kWidth> result;
    Factors squares = Factors::Zero();
    for (uint32_t i = 0; i < row.count; ++i) {
      const Eigen::Map<const Factors> factors(weights.factors + size_t{row.ids[i]} * kFactorCount);
      result.vector += factors;
      squares += factors.square();
      if (weights.linear != nullptr) result.score += weights.linear[row.ids[i]];
    }
    result.score += 0.5F * (result.vector.square() - squares).sum();
    return result;
  }

  static PartialScore<kWidth> summarize_item(const Weights& weights, const edgefm_row& row) {
    return summarize_context(weights, row);
  }
};

// A vector has one part for each field other than the items'.
struct FfmTerms {
  static constexpr int kFactorCount = 4;
  static constexpr uint32_t kFieldCount = 10;
  static constexpr int kWidth = kFactorCount * (kFieldCount - 1);
  using Factors = Eigen::Array<float, kFactorCount, 1>;

  static Eigen::Map<const Factors> get_factors(const Weights& weights, size_t id, size_t field) {
    return Eigen::Map<const Factors>(weights.factors + (id * kFieldCount + field) * kFactorCount);
  }

  static auto get_part(const Weights& weights, uint32_t field, PartialScore<kWidth>& terms) {
    const Eigen::Index part = field > weights.item_field ? field - 1 : field;
    return terms.vector.segment<kFactorCount>(kFactorCount * part);
  }

  static PartialScore<kWidth> summarize_context(const Weights& weights, const edgefm_row& row) {
    PartialScore<kWidth> result;
    Factors pairs = Factors::Zero();
    for (uint32_t i = 0; i < row.count; ++i) {
      get_part(weights, row.fields[i], result) +=
          get_factors(weights, row.ids[i], weights.item_field);
      for (uint32_t j = 0; j < i; ++j) {
        pairs += get_factors(weights, row.ids[i], row.fields[j]) *
                 get_factors(weights, row.ids[j], row.fields[i]);
      }
      if (weights.linear != nullptr) result.score += weights.linear[row.ids[i]];
    }
    result.score += pairs.sum();
    return result;
  }

  static PartialScore<kWidth> summarize_item(const Weights& weights, const edgefm_row& row) {
    PartialScore<kWidth> result;
    for (uint32_t field = 0; field < kFieldCount; ++field) {
      if (field != weights.item_field)
        get_part(weights, field, result) = get_factors(weights, row.ids[0], field);
    }
    if (weights.linear != nullptr) result.score = weights.linear[row.ids[0]];
    return result;
  }
};

template <typename Terms>
class BlockScan {
 public:
  BlockScan(const model::FloatModel& model, model::RowBatch contexts)
      : bias_(model.bias),
        is_logistic_(model.link == format::Link::Logistic),
        weights_(model),
        contexts_(std::move(contexts)) {
    const model::RowBatch& items = model.catalogue->rows;
    blocks_.resize((items.size() + kBlockSize - 1) / kBlockSize);
    for (size_t index = 0; index < items.size(); ++index) {
      const PartialScore<kWidth> item = Terms::summarize_item(weights_, items[index]);
      ItemBlock& block = blocks_[index / kBlockSize];
      const auto lane = static_cast<int>(index % kBlockSize);
      block.scores[lane] = item.score;
      block.factors.row(lane) = item.vector.transpose();
    }
  }

  // Flattened, so that the accumulators stay in registers.
  [[gnu::flatten]] const edgefm_ranked* rank_next_context() {
    const PartialScore<kWidth> context =
        Terms::summarize_context(weights_, contexts_[call_count_++ % contexts_.size()]);
    for (edgefm_ranked& item : best_) item.score = kLowestScore;
    uint32_t first_index = 0;
    for (const ItemBlock& block : blocks_) {
      const BlockScores scores = score_block(block, context.vector);
      if (scores.maxCoeff() > best_.back().score) {
        for (int lane = 0; lane < kBlockSize; ++lane) {
          if (scores[lane] > best_.back().score) insert_item(first_index + lane, scores[lane]);
        }
      }
      first_index += kBlockSize;
    }
    for (edgefm_ranked& item : best_) {
      item.score += bias_ + context.score;
      if (is_logistic_) item.score = 1 / (1 + std::exp(-item.score));
    }
    return best_.data();
  }

 private:
  static constexpr int kWidth = Terms::kWidth;

  struct ItemBlock {
    BlockScores scores = BlockScores::Constant(kLowestScore);  // padding is never selected
    Eigen::Array<float, kBlockSize, kWidth> factors = decltype(factors)::Zero();
  };

  static BlockScores score_block(const ItemBlock& block,
                                 const Eigen::Array<float, kWidth, 1>& context) {
    BlockScores scores = block.scores;
    for (int d = 0; d < kWidth; ++d)
      add_column(block, d, context[d], scores,
                 std::make_integer_sequence<int, kBlockSize / kSegmentSize>());
    return scores;
  }

  // In segments, because Eigen does not unroll an assignment of a whole block.
  template <int... kSegments>
  static void add_column(const ItemBlock& block, int column, float factor, BlockScores& scores,
                         std::integer_sequence<int, kSegments...> /*segments*/) {
    ((scores.segment<kSegmentSize>(kSegments * kSegmentSize) +=
      block.factors.col(column).template segment<kSegmentSize>(kSegments * kSegmentSize) * factor),
     ...);
  }

  // Keeps best_ sorted by descending score, and drops its last item.
  void insert_item(uint32_t index, float score) {
    size_t position = kTopCount - 1;
    for (; position > 0 && best_[position - 1].score < score; --position)
      best_[position] = best_[position - 1];
    best_[position].index = index;
    best_[position].score = score;
  }

  float bias_;
  bool is_logistic_;
  Weights weights_;
  model::RowBatch contexts_;
  std::vector<ItemBlock> blocks_;
  std::array<edgefm_ranked, kTopCount> best_{};
  size_t call_count_ = 0;
};

template <typename Terms>
RankNextContext make_scan(const model::FloatModel& model, const model::RowBatch& contexts) {
  return [scan = std::make_shared<BlockScan<Terms>>(model, contexts)] {
    return scan->rank_next_context();
  };
}

}  // namespace

RankNextContext make_eigen_block_scan(const model::FloatModel& model,
                                      const model::RowBatch& contexts) {
  const uint32_t k = model::factor_count(model);
  if (model.id_space == format::IdSpace::Global && model.pair_norm_power == 0) {
    if (model.ffm_fields == 0 && k == 16) return make_scan<FmTerms<16>>(model, contexts);
    if (model.ffm_fields == 0 && k == 64) return make_scan<FmTerms<64>>(model, contexts);
    if (model.ffm_fields == FfmTerms::kFieldCount && k == FfmTerms::kFactorCount)
      return make_scan<FfmTerms>(model, contexts);
  }
  base::fail("the block scan is not compiled for this model (k={}, {} FFM fields)", k,
             model.ffm_fields);
}

}  // namespace edgefm::benchmarks
