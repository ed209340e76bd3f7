# Leaves out of a runtime library every part that `parts` does not name. `parts` is "all", or names
# with commas, spaces or semicolons between them, as `edgefm inspect` prints them.
function(edgefm_select_parts target parts)
  string(TOLOWER "${parts}" parts)
  string(REGEX MATCHALL "[^,; ]+" parts "${parts}")
  if(parts STREQUAL "all")
    return()
  endif()
  # The lower-case suffixes of EDGEFM_PART_* in edgefm/model.h.
  set(known fm ffm mlp lists activations f32 f16 int8 int4 id_maps encoders hashing recommender
            catalogue)
  list(JOIN known ", " choices)
  if(NOT parts)
    message(FATAL_ERROR "EDGEFM_PARTS is empty. Give \"all\", or some of: ${choices}.")
  endif()
  set(kept 0U)
  foreach(part IN LISTS parts)
    if(NOT part IN_LIST known)
      message(FATAL_ERROR "EDGEFM_PARTS names \"${part}\", which is none of: ${choices}.")
    endif()
    string(TOUPPER "${kept}|EDGEFM_PART_${part}" kept)
  endforeach()
  target_compile_definitions(${target} PRIVATE "EDGEFM_OMIT_PARTS=~(${kept})")
endfunction()
