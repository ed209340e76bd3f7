# The two programs of edgefm-qemu.sh. A cross build has no row readers, so the host encodes the rows.
if(EDGEFM_BARE_METAL)
  return()
endif()

add_executable(score_encoded EXCLUDE_FROM_ALL score_encoded.cpp)
target_link_libraries(score_encoded PRIVATE edgefm_core)

if(EDGEFM_BUILD_CONVERTER)
  add_executable(encode_rows EXCLUDE_FROM_ALL encode_rows.cpp)
  target_link_libraries(encode_rows PRIVATE edgefm_converter)
endif()
