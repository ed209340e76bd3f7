#include "support/random_recommender.h"

#include <cmath>
#include <set>

#include "support/random_model.h"

namespace edgefm::testing {
namespace {

model::Field make_random_id_field(const char* name, uint32_t count, uint32_t k,
                                  model::FloatModel& model, Random& random) {
  model::Field field;
  field.name = name;
  field.size = count + 1;
  field.factors = model.add_table(random.matrix(field.size, k, 0.15F));
  field.linear = model.add_table(random.matrix(field.size, 1, 0.3F));
  field.fm_group = 0;
  field.unknown_id = field.encoder.missing_id = count;
  field.encoder.kind = format::EncoderKind::Integers;
  field.encoder.on_unknown = format::Rule::Substitute;
  field.encoder.on_missing = format::Rule::Substitute;
  for (uint32_t id = 0; id < count; ++id) field.encoder.integers.emplace_back(100 + id, id);
  return field;
}

model::SideFeatures make_random_user_features(uint32_t count, Random& random) {
  model::SideFeatures features{{{"age", true}, {"gender", false}},
                               {{0, "under 18", -HUGE_VALF},
                                {0, "18 to <35", 18},
                                {0, "35 or more", 35},
                                {1, "F", 0},
                                {1, "M", 0}},
                               {}};
  for (uint32_t id = 0; id < count; ++id) {
    features.held.push_back({random.below(3), 3 + random.below(2)});
  }
  return features;
}

model::SideFeatures make_random_item_features(uint32_t count, Random& random) {
  model::SideFeatures features{{{"genre", false}}, {}, {}};
  for (const char* genre : {"Action", "Comedy", "Drama", "Horror", "War"}) {
    features.traits.push_back({0, genre, 0});
  }
  for (uint32_t id = 0; id < count; ++id) {
    const std::set<uint32_t> genres{random.below(5), random.below(5), random.below(5)};
    features.held.emplace_back(genres.begin(), genres.end());
  }
  return features;
}

}  // namespace

model::FloatModel make_random_recommender(uint32_t users, uint32_t items, uint32_t k,
                                          uint32_t seed) {
  Random random(seed);
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  model.bias = 3.5F;
  model.clamp = model::Clamp{1, 5};
  model.source = "RFGF";
  model.label_name = "rating";
  model.fields.push_back(make_random_id_field("user", users, k, model, random));
  model.fields.push_back(make_random_id_field("item", items, k, model, random));

  model::Recommender& recommender = model.recommender.emplace();
  recommender.sides[0].features = make_random_user_features(users, random);
  recommender.sides[1].features = make_random_item_features(items, random);
  for (model::RecommenderSide& side : recommender.sides) {
    side.features.held.emplace_back();
    side.trait_vectors = random.matrix(5, k + 1, 0.05F);
    side.feedback = random.matrix(static_cast<uint32_t>(side.features.held.size()), k + 1, 0.1F);
  }
  recommender.prior = random.normals(k + 1, 0.05F);
  // A dominant diagonal makes it positive definite.
  for (uint32_t row = 0; row <= k; ++row) {
    for (uint32_t column = 0; column < row; ++column) {
      recommender.prior_precision.push_back(random.uniform(-2, 2) / static_cast<float>(k));
    }
    recommender.prior_precision.push_back(random.uniform(3, 8));
  }
  return model;
}

}  // namespace edgefm::testing
