// Pins which kernels each kind of model gets on each instruction set.
#include <map>
#include <string>

#include "kernel_tester.h"

namespace edgefm::testing {
namespace {

struct ExpectedKernels {
  std::string specialized;  // "row,fast_row,batch", on x86 and NEON
  std::string portable;
  std::string unrolled{};  // if not empty, replaces `specialized` from AVX2 on, and on NEON
  // The instruction sets that use an ancestor's kernels.
  std::map<edgefm_path, edgefm_path> ancestors{};
};

void check_kernels(const model::FloatModel& model, const ExpectedKernels& expected,
                   const serialize::PackPlan& plan = {format::Precision::Int8}) {
  for (const inference::LoadedModel& loaded : load_on_every_path(serialize::pack(model, plan))) {
    const edgefm_path path = edgefm_get_path(loaded.get());
    INFO(std::string(edgefm_path_name(path)));
    edgefm_kernel_info info{};
    REQUIRE(edgefm_get_kernels(loaded.get(), &info) == EDGEFM_OK);
    const bool is_unrolled = !expected.unrolled.empty() && path != EDGEFM_PATH_SSE4;
    CHECK(std::string(info.row) + ',' + info.fast_row + ',' + info.batch ==
          (path == EDGEFM_PATH_PORTABLE ? expected.portable
           : is_unrolled                ? expected.unrolled
                                        : expected.specialized));
    const bool has_i8mm_kernels = !model.mlp.layers.empty();
    const edgefm_path own_path =
        path == EDGEFM_PATH_NEON_I8MM && !has_i8mm_kernels ? EDGEFM_PATH_NEON_DOT : path;
    const auto ancestor = expected.ancestors.find(own_path);
    CHECK(info.path == (ancestor != expected.ancestors.end() ? ancestor->second : own_path));
  }
}

std::map<edgefm_path, edgefm_path> get_256_bit_ancestors() {
  return {{EDGEFM_PATH_AVX_VNNI, EDGEFM_PATH_AVX2},
          {EDGEFM_PATH_AVX512, EDGEFM_PATH_AVX2},
          {EDGEFM_PATH_AVX512_VNNI, EDGEFM_PATH_AVX2}};
}

}  // namespace

TEST_CASE("an FM gets a one-hot kernel unless it is normalized") {
  Random random(1);
  ExpectedKernels expected{"fm_fixed_point,fm_short_row,fm_short_row",
                           "fm_fixed_point,fm_short_row,", "", get_256_bit_ancestors()};
  expected.ancestors[EDGEFM_PATH_NEON_DOT] = EDGEFM_PATH_NEON;
  check_kernels(make_random_fm({5, 6}, 8, format::IdSpace::PerField, random), expected);

  expected.ancestors.erase(EDGEFM_PATH_AVX512);
  expected.ancestors[EDGEFM_PATH_AVX512_VNNI] = EDGEFM_PATH_AVX512;
  expected.portable = "fm_fixed_point,,";
  model::FloatModel model = make_random_fm({5, 6}, 24, format::IdSpace::Global, random);
  check_kernels(model, expected);

  expected.specialized = "fm_uniform,fm_one_hot,fm_one_hot";
  expected.portable = "fm_generic,fm_one_hot,";
  check_kernels(model, expected, {format::Precision::F16});

  model.pair_norm_power = 2;
  expected.specialized = "fm_uniform,,row_loop";
  expected.portable = "fm_generic,,";
  check_kernels(model, expected);
}

TEST_CASE("an FFM of at most 16 fields gets the unrolled kernel on AVX2 and NEON") {
  Random random(2);
  ExpectedKernels expected{"ffm_uniform,,row_loop", "ffm_fixed_point,,",
                           "ffm_uniform,ffm_unrolled,ffm_unrolled", get_256_bit_ancestors()};
  check_kernels(make_random_ffm(FieldSizes(16, 2), 8, format::IdSpace::Global, random), expected);
  expected.unrolled = "";
  expected.ancestors.erase(EDGEFM_PATH_AVX512_VNNI);
  check_kernels(make_random_ffm(FieldSizes(17, 2), 4, format::IdSpace::Global, random), expected);
  expected.ancestors.erase(EDGEFM_PATH_AVX512);
  const model::FloatModel model =
      make_random_ffm(FieldSizes(33, 2), 4, format::IdSpace::Global, random);
  check_kernels(model, expected);
  expected.portable = "ffm_generic,,";
  check_kernels(model, expected, make_float_scale_plan(format::Precision::Int8));
}

TEST_CASE("a DeepFM is scored in integers unless it has float scales or lists") {
  Random random(3);
  model::FloatModel model = make_random_deepfm({50, 60}, 8, {16}, random);
  check_kernels(model,
                {"pooled_generic,deepfm_integer,deepfm_integer", "pooled_generic,deepfm_integer,"});
  check_kernels(model, {"deepfm_uniform,,mlp_tiles", "pooled_generic,,"},
                make_float_scale_plan(format::Precision::Int8));
  model.fields[1].kind = format::FieldKind::List;
  check_kernels(model, {"pooled_generic,,mlp_tiles", "pooled_generic,,"});
}

}  // namespace edgefm::testing
