#include "serialize/migrate.h"

#include <cstring>
#include <memory>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/aligned_bytes.h"
#include "checksum.h"
#include "serialize/migrate_layers.h"
#include "serialize/require_valid.h"
#include "serialize/sections.h"
#include "serialize/version_1_encoders.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {
namespace {

using flatbuffers::Offset;

// Outside the encoders, version 2 only extends version 1's schema, so the generated code reads
// both. This copies version 1's fields of each table from a verified file. A null argument stays
// null.
class Version1Copier {
 public:
  Version1Copier(Builder& builder, size_t file_size)
      : builder_(builder), remaining_size_(file_size) {}

  Offset<format::Model> copy_root(const format::Model& root, Offset<format::Encoders> encoders) {
    const auto field_names = copy_strings(root.field_names());
    const auto label_name = copy_string(root.label_name());
    const auto source = copy_string(root.source());
    const auto deployment = copy_deployment(root.deployment());
    const auto recommender = copy_recommender(root.recommender());
    const auto catalogue = copy_catalogue(root.catalogue());
    const auto fields = copy_vector(root.fields());
    const auto layers = copy_vector(root.layers());
    const auto weights = copy_vector(root.weights(), WeightsLayout::kCacheLine);
    return format::CreateModel(builder_, root.id_space(), root.task(), root.link(), root.bias(),
                               root.clamp_low(), root.clamp_high(), root.linear_norm_power(),
                               root.pair_norm_power(), root.ffm_fields(), root.factor_count(),
                               fields, layers, root.head(), weights, field_names, label_name,
                               source, encoders, deployment, recommender, catalogue);
  }

 private:
  // Only a malformed file, whose vectors overlap, has more bytes in them than it has in all.
  void count_copied_bytes(size_t size) {
    require_well_formed(size <= remaining_size_);
    remaining_size_ -= size;
    if (builder_.GetSize() + size > format::kMaxFileSize) {
      fail("the migrated model is past the limit of 2 GiB");
    }
  }

  template <typename Element>
  Offset<flatbuffers::Vector<Element>> copy_vector(const flatbuffers::Vector<Element>* vector,
                                                   size_t alignment = sizeof(uint32_t)) {
    if (vector == nullptr) return {};
    using Stored =
        std::remove_pointer_t<Element>;  // for a vector of structs, `Element` is a pointer
    const size_t size = vector->size() * sizeof(Stored);
    count_copied_bytes(size);
    builder_.PreAlign(size, alignment);
    const auto* const elements = reinterpret_cast<const Stored*>(vector->Data());
    if constexpr (std::is_pointer_v<Element>) {
      return builder_.CreateVectorOfStructs(elements, vector->size());
    } else {
      return builder_.CreateVector(elements, vector->size());
    }
  }

  Offset<flatbuffers::String> copy_string(const flatbuffers::String* text) {
    if (text == nullptr) return {};
    count_copied_bytes(text->size());
    return builder_.CreateString(text);
  }

  using Strings = flatbuffers::Vector<Offset<flatbuffers::String>>;
  Offset<Strings> copy_strings(const Strings* strings) {
    if (strings == nullptr) return {};
    std::vector<Offset<flatbuffers::String>> copies;
    for (const flatbuffers::String* text : *strings) copies.push_back(copy_string(text));
    return builder_.CreateVector(copies);
  }

  // The functions below copy in braces, which fix the order of evaluation and so the file's bytes.
  Offset<format::Entries> copy_entries(const format::Entries* table) {
    if (table == nullptr) return {};
    return std::apply(
        [this](auto... members) { return format::CreateEntries(builder_, members...); },
        std::tuple{copy_vector(table->ends()), copy_vector(table->ids()),
                   copy_vector(table->fields()), copy_vector(table->values())});
  }

  Offset<format::Catalogue> copy_catalogue(const format::Catalogue* table) {
    if (table == nullptr) return {};
    return std::apply(
        [this](auto... members) { return format::CreateCatalogue(builder_, members...); },
        std::tuple{table->count(), copy_vector(table->fields()), table->precision(), table->width(),
                   copy_vector(table->blocks(), WeightsLayout::kCacheLine),
                   copy_vector(table->vector_fields()), copy_entries(table->attributes()),
                   copy_vector(table->item_attributes()),
                   copy_vector(table->first_layer(), WeightsLayout::kCacheLine),
                   copy_vector(table->item_scales()), copy_vector(table->unit_scales()),
                   copy_entries(table->entries()), copy_vector(table->ids()),
                   copy_vector(table->ids_high()), copy_vector(table->name_starts()),
                   copy_string(table->names()), copy_vector(table->by_id())});
  }

  Offset<format::RecommenderSide> copy_side(const format::RecommenderSide& table) {
    return std::apply(
        [this](auto... members) { return format::CreateRecommenderSide(builder_, members...); },
        std::tuple{copy_vector(table.traits()), copy_vector(table.vectors()), table.precision(),
                   copy_vector(table.held_ends()), copy_vector(table.held())});
  }

  Offset<format::Recommender> copy_recommender(const format::Recommender* table) {
    if (table == nullptr) return {};
    return std::apply(
        [this](auto... members) { return format::CreateRecommender(builder_, members...); },
        std::tuple{copy_side(*table->users()), copy_side(*table->items()),
                   copy_string(table->text()), copy_vector(table->prior()),
                   copy_vector(table->prior_precision())});
  }

  Offset<format::Deployment> copy_deployment(const format::Deployment* table) {
    if (table == nullptr) return {};
    return std::apply(
        [this](auto... members) { return format::CreateDeployment(builder_, members...); },
        std::tuple{table->fields_fingerprint(), table->numbering_fingerprint(),
                   table->user_version(), copy_vector(table->test_rows()),
                   copy_vector(table->test_ids()), copy_vector(table->test_values()),
                   copy_vector(table->test_fields())});
  }

  Builder& builder_;
  size_t remaining_size_;
};

// Returns the file's own length.
uint32_t check_version_1_header(const Image& original) {
  require_valid(original.size >= format::kChecksumEnd, EDGEFM_ERROR_TRUNCATED);
  const auto size =
      format::load<uint32_t>(original.data() + format::kHeaderOffset + sizeof(uint32_t));
  require_well_formed(size >= format::kChecksumEnd && size <= format::kMaxFileSize);
  require_valid(size <= original.size, EDGEFM_ERROR_TRUNCATED);
  require_valid(format::compute_file_checksum(original.data(), size) ==
                    format::load<uint32_t>(original.data() + format::kChecksumOffset),
                EDGEFM_ERROR_CHECKSUM);
  return size;
}

Image migrate_version_1(const Image& original) {
  const uint32_t original_size = check_version_1_header(original);
  flatbuffers::Verifier verifier(original.data(), original_size);
  require_well_formed(verifier.VerifyBuffer<format::Model>(nullptr));
  const format::Model& root = *format::GetModel(original.data());

  Builder builder(original_size);
  Offset<format::Encoders> encoders;
  if (root.encoders() != nullptr) {
    encoders = pack_encoders(builder, read_version_1_encoders(root, verifier, original_size));
  }
  const Offset<format::Model> new_root =
      Version1Copier(builder, original_size).copy_root(root, encoders);
  builder.PreAlign(format::kHeaderEnd, WeightsLayout::kCacheLine);
  const auto size = static_cast<uint32_t>(builder.GetSize() + format::kHeaderEnd);
  const format::Header header(format::kVersion, size, 0, 0,
                              format::load<uint32_t>(original.data() + format::kChecksumOffset));
  builder.PushBytes(reinterpret_cast<const uint8_t*>(&header), sizeof(header));
  format::FinishModelBuffer(builder, new_root);

  const auto bytes = std::make_shared<AlignedBytes>(size);
  std::memcpy(bytes->data(), builder.GetBufferPointer(), size);
  migrate_int8_layers(bytes->data(), size);
  const uint32_t checksum = format::compute_file_checksum(bytes->data(), size);
  std::memcpy(bytes->data() + format::kChecksumOffset, &checksum, sizeof(checksum));
  return {{bytes, bytes->data()}, size};
}

}  // namespace

std::optional<uint32_t> read_format_version(const Image& image) {
  if (image.size < format::kHeaderOffset + sizeof(uint32_t) ||
      !format::ModelBufferHasIdentifier(image.data())) {
    return std::nullopt;
  }
  return format::load<uint32_t>(image.data() + format::kHeaderOffset);
}

Image migrate(Image image) {
  return read_format_version(image) == 1 ? migrate_version_1(image) : std::move(image);
}

}  // namespace edgefm::serialize
