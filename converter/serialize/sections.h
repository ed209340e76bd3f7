// The optional sections of a file. A writer returns a null offset where there is nothing to
// store. A reader runs after the fields are unpacked, and only if its section is present.
#pragma once

#include "format.h"
#include "model/float_model.h"
#include "quantize/lower_mlp.h"
#include "serialize/pack.h"

namespace edgefm::serialize {

using Builder = flatbuffers::FlatBufferBuilder;

flatbuffers::Offset<format::Encoders> pack_encoders(Builder& builder,
                                                    const model::FloatModel& model);
void unpack_encoders(const format::Encoders& section, model::FloatModel& model);
// The members of one encoder that format version 1 stores alike: all but the vocabulary, and those
// in the section's optional vectors. `data` is the section's, and needs no alignment.
void unpack_encoder_settings(const uint8_t* data, const format::Encoder& stored,
                             model::Field& field);

flatbuffers::Offset<format::Deployment> pack_deployment(Builder& builder,
                                                        const model::FloatModel& model);
void unpack_deployment(const format::Deployment& section, model::FloatModel& model);

flatbuffers::Offset<format::Recommender> pack_recommender(Builder& builder,
                                                          const model::FloatModel& model,
                                                          const PackPlan& plan);
void unpack_recommender(const format::Recommender& section, model::FloatModel& model);

flatbuffers::Offset<flatbuffers::Vector<const format::FeatureStatistics*>> pack_feature_statistics(
    Builder& builder, const model::TrainingStatistics& statistics);
flatbuffers::Offset<flatbuffers::Vector<uint8_t>> pack_row_counts(Builder& builder,
                                                                  const model::FloatModel& model);
// `model` has its fields already.
void unpack_training_statistics(const format::Model& root, model::FloatModel& model);

// `fields` and `first_layer_sources` are the model's own, as packed.
flatbuffers::Offset<format::Catalogue> pack_catalogue(
    Builder& builder, const model::FloatModel& model, const std::vector<format::Field>& fields,
    const std::vector<quantize::UnitSource>& first_layer_sources);
void unpack_catalogue(const format::Catalogue& section, model::FloatModel& model);

}  // namespace edgefm::serialize
