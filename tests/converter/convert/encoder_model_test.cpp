#include "convert/encoder_model.h"

#include <doctest/doctest.h>

#include "serialize/pack.h"

namespace edgefm::testing {
namespace {

TEST_CASE("the encoder model keeps the id ranges and omits the weights") {
  for (const uint32_t ffm_field_count : {0U, 4U}) {
    const model::FloatModel model =
        model::make_global_model({1000, 1}, {1000, 128}, ffm_field_count);
    const inference::LoadedModel full(serialize::pack(model, {format::Precision::Int8}), "full");
    const inference::LoadedModel encoders = convert::build_encoder_model(model);
    CHECK(encoders.info().id_space == full.info().id_space);
    CHECK(encoders.info().feature_count == full.info().feature_count);
    CHECK(encoders.info().field_count == full.info().field_count);
    CHECK(encoders.info().file_size < full.info().file_size / 4);
  }
}

}  // namespace
}  // namespace edgefm::testing
