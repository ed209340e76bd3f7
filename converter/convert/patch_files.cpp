#include "convert/patch_files.h"

#include <array>
#include <string_view>

#include "base/output_file.h"
#include "bits.h"
#include "edgefm/patch.h"
#include "inference/loaded_model.h"
#include "io/input_file.h"
#include "serialize/patch_writer.h"

namespace edgefm::convert {
namespace {

// A patch refers to the bytes on a device, which a migration in memory would change.
inference::LoadedModel load_unmigrated_model(const std::string& path) {
  inference::LoadedModel model = inference::LoadedModel::from_file(path);
  if (model.get_source_format_version() != format::kVersion) {
    fail("{}: patches need format version {}, not {}; migrate the file with `edgefm convert`", path,
         format::kVersion, model.get_source_format_version());
  }
  return model;
}

int append_page(void* context, uint32_t /*offset*/, const void* bytes, uint32_t size) {
  try {
    static_cast<std::string*>(context)->append(static_cast<const char*>(bytes), size);
    return 0;
  } catch (const std::bad_alloc&) {
    return 1;  // an exception must not unwind the runtime
  }
}

void require_patch_success(edgefm_status status, const std::string& patch_name,
                           const std::string& old_path) {
  switch (status) {
    case EDGEFM_OK:
      return;
    case EDGEFM_ERROR_IO:
      throw std::bad_alloc();
    case EDGEFM_ERROR_OTHER_MODEL:
      fail("{}: the patch is for another model than {}", patch_name, old_path);
    case EDGEFM_ERROR_CHECKSUM:
      fail("{}: the patch is corrupt: the checksum of its result does not match", patch_name);
    case EDGEFM_ERROR_FORMAT_VERSION:
      fail("{}: the patch's format version is not the one that this edgefm reads", patch_name);
    default:
      fail("{}: not a patch of `edgefm diff`, or a corrupt or truncated one", patch_name);
  }
}

}  // namespace

PatchSizes write_patch(const std::string& old_path, const std::string& new_path,
                       const std::string& output_path) {
  check_outputs({output_path}, {old_path, new_path});
  const inference::LoadedModel source = load_unmigrated_model(old_path);
  const inference::LoadedModel target = load_unmigrated_model(new_path);
  const std::string patch = serialize::compute_patch(source.image(), target.image());
  write_outputs({{output_path, patch}}, {old_path, new_path});
  return {patch.size(), target.info().file_size};
}

PatchSizes write_patched_model(const std::string& old_path, const std::string& patch_path,
                               const std::string& output_path) {
  check_outputs({output_path}, {old_path, patch_path});
  const inference::LoadedModel source = load_unmigrated_model(old_path);
  io::InputFile file(patch_path);
  std::string result;
  const edgefm_storage serving = edgefm_map_storage(source.image().data(), source.info().file_size);
  const edgefm_storage spare{nullptr, append_page, &result, format::kMaxFileSize};
  edgefm_patch patch;
  inference::require_success(edgefm_patch_begin(&patch, &serving, &spare));
  std::array<char, 1U << 16U> buffer{};
  while (const size_t size = file.read(buffer.data(), buffer.size()))
    require_patch_success(edgefm_patch_feed(&patch, buffer.data(), size), file.name(), old_path);
  require_patch_success(edgefm_patch_finish(&patch), file.name(), old_path);
  // Removes the padding of the last page.
  result.resize(std::min<size_t>(
      result.size(), format::load<uint32_t>(&result[format::kChecksumOffset - sizeof(uint32_t)])));
  write_outputs({{output_path, result}}, {old_path, patch_path});
  return {file.position(), result.size()};
}

}  // namespace edgefm::convert
