// All of the runtime's text.
#include "base/build_config.h"
#include "edgefm/model.h"
#include "edgefm/status.h"

namespace {

// Arrays, not pointers, which position-independent code would have to relocate.
// clang-format off
#define EDGEFM_EACH_PART(X) \
  X("fm") X("ffm") X("mlp") X("lists") X("activations") X("f32") X("f16") X("int8") X("int4") \
  X("id_maps") X("encoders") X("hashing") X("recommender") X("catalogue") X("mixed")
// clang-format on
#define EDGEFM_NAME(name) name,
#define EDGEFM_NEEDED(name) "the model needs the part '" name "', which this build leaves out",
constexpr char kPartNames[EDGEFM_PART_COUNT][12] = {EDGEFM_EACH_PART(EDGEFM_NAME)};
constexpr char kPartNeeded[EDGEFM_PART_COUNT][68] = {EDGEFM_EACH_PART(EDGEFM_NEEDED)};
constexpr bool kHasText = EDGEFM_MESSAGE_TEXT != 0;

}  // namespace

const char* edgefm_part_name(uint32_t part) {
  if (part == 0 || (part & (part - 1)) != 0 || part >> EDGEFM_PART_COUNT != 0) return nullptr;
  return kHasText ? kPartNames[__builtin_ctz(part)] : "";
}

const char* edgefm_status_text(edgefm_status status) {
  if (!kHasText) return "";
  if (status >= EDGEFM_ERROR_NEEDS_FM && status < EDGEFM_ERROR_NEEDS_FM + int{EDGEFM_PART_COUNT}) {
    return kPartNeeded[status - EDGEFM_ERROR_NEEDS_FM];
  }
  switch (status) {
    case EDGEFM_OK:
      return "success";
    case EDGEFM_ERROR_NULL_ARGUMENT:
      return "a required pointer is null";
    case EDGEFM_ERROR_INVALID_ARGUMENT:
      return "an argument is out of range";
    case EDGEFM_ERROR_NOT_OPEN:
      return "the model is not open";
    case EDGEFM_ERROR_MISALIGNED:
      return "the model or the caller's memory is not aligned to 16 bytes";
    case EDGEFM_ERROR_SCRATCH_TOO_SMALL:
      return "the scratch memory is too small";
    case EDGEFM_ERROR_BUFFER_TOO_SMALL:
      return "an output array or a state is too small";
    case EDGEFM_ERROR_PATH_UNAVAILABLE:
      return "this build or processor lacks that instruction set";
    case EDGEFM_ERROR_NOT_IN_MODEL:
      return "the model holds no data for this call";
    case EDGEFM_ERROR_NOT_A_MODEL:
      return "not an edgefm model";
    case EDGEFM_ERROR_FORMAT_VERSION:
      return "the model's format version is not the one that this edgefm reads";
    case EDGEFM_ERROR_UNKNOWN_FEATURE:
      return "the model requires a format feature that only a later edgefm implements";
    case EDGEFM_ERROR_TRUNCATED:
      return "the model is truncated";
    case EDGEFM_ERROR_CHECKSUM:
      return "the model is corrupt: its checksum does not match";
    case EDGEFM_ERROR_MALFORMED:
      return "the model is malformed";
    case EDGEFM_ERROR_FIELD_COUNT:
      return "the row names no fields, and does not have one entry for each";
    case EDGEFM_ERROR_NOT_FINITE:
      return "a value is not finite";
    case EDGEFM_ERROR_OVERFLOW:
      return "the values are so large that the score overflows";
    case EDGEFM_ERROR_UNKNOWN_ID:
      return "the row has an id or a field that the model does not know";
    case EDGEFM_ERROR_UNKNOWN_FIELD:
      return "the model has no such field";
    case EDGEFM_ERROR_UNKNOWN_VALUE:
      return "the field does not know this value";
    case EDGEFM_ERROR_MISSING_VALUE:
      return "the field needs a value";
    case EDGEFM_ERROR_WRONG_TYPE:
      return "the field does not take a value of this type";
    case EDGEFM_ERROR_DUPLICATE_FIELD:
      return "the field was given more values than it takes";
    case EDGEFM_ERROR_OTHER_MODEL:
      return "the state was made with another model";
    case EDGEFM_ERROR_BAD_STATE:
      return "the state is corrupt, uninitialized, or belongs to another request";
    case EDGEFM_ERROR_SELF_TEST:
      return "the self-test gave a wrong result";
    case EDGEFM_ERROR_INCOMPATIBLE:
      return "the model is incompatible with the serving model";
    case EDGEFM_ERROR_BUSY:
      return "a reader still uses the spare model slot";
    case EDGEFM_ERROR_FIELDS_DIFFER:
      return "the model's input fields are not the expected ones";
    case EDGEFM_ERROR_IO:
      return "a read or write failed";
    case EDGEFM_ERROR_BAD_PATCH:
      return "the patch is invalid";
    default:
      return "an unknown status";
  }
}
