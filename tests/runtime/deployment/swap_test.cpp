// The protocol of edgefm_swap. tests/firmware/device/swap.c preempts it at every instruction.
#include <doctest/doctest.h>

#include <array>

#include "support/encoded_model.h"
#include "support/shop_model.h"

namespace edgefm::testing {
namespace {

inference::LoadedModel load_version(uint32_t version) {
  model::FloatModel model = make_shop_model();
  model.deployment.user_version = version;
  return load_as_f32(model);
}

uint32_t get_version(const edgefm_model* model) {
  edgefm_deployment_info info{};
  REQUIRE(edgefm_get_deployment_info(model, &info) == EDGEFM_OK);
  return info.user_version;
}

TEST_CASE("a reader keeps its model through one update, and delays the second") {
  const std::array models{load_version(1), load_version(2), load_version(3)};
  std::array<uint32_t, 2> readers{};
  edgefm_swap swap{};
  swap.readers = readers.data();
  swap.reader_count = readers.size();
  CHECK(edgefm_swap_acquire(&swap, 0) == nullptr);
  const edgefm_model closed{};
  CHECK(edgefm_swap_publish(&swap, &closed) == EDGEFM_ERROR_NOT_OPEN);

  REQUIRE(edgefm_swap_publish(&swap, models[0].get()) == EDGEFM_OK);
  CHECK(edgefm_swap_acquire(&swap, 2) == nullptr);
  const edgefm_model* held = edgefm_swap_acquire(&swap, 1);
  uint32_t slot_index = 0;
  REQUIRE(edgefm_swap_reserve(&swap, &slot_index) == EDGEFM_OK);
  CHECK(slot_index == 1);
  REQUIRE(edgefm_swap_publish(&swap, models[1].get()) == EDGEFM_OK);
  CHECK(get_version(edgefm_swap_acquire(&swap, 0)) == 2);

  CHECK(edgefm_swap_reserve(&swap, &slot_index) == EDGEFM_ERROR_BUSY);
  CHECK(edgefm_swap_publish(&swap, models[2].get()) == EDGEFM_ERROR_BUSY);
  CHECK(get_version(held) == 1);
  edgefm_swap_release(&swap, 1);
  REQUIRE(edgefm_swap_reserve(&swap, &slot_index) == EDGEFM_OK);
  CHECK(slot_index == 0);
  REQUIRE(edgefm_swap_publish(&swap, models[2].get()) == EDGEFM_OK);
  CHECK(get_version(edgefm_swap_get_serving(&swap)) == 3);
}

}  // namespace
}  // namespace edgefm::testing
