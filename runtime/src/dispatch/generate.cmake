# Generates, from instruction_sets.cmake, the header instruction_sets.h and each set's two sources.
# Omits the sets in EDGEFM_OMIT_INSTRUCTION_SETS, and their descendants. Sets these variables:
#   isa_directory              holds the generated files
#   isa_names, isa_sources     all sets, and all of their sources
#   isa_flags_<cpu>_<name>     a set's options, where <cpu> is x86_64, aarch64 or armv7l
cmake_policy(VERSION 4.4)  # also runs as a script
set(isa_directory ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(isa_templates ${CMAKE_CURRENT_LIST_DIR})
string(REGEX MATCHALL "[^,; ]+" isa_omitted_names "${EDGEFM_OMIT_INSTRUCTION_SETS}")
foreach(variable IN ITEMS isa_names isa_sources isa_conditions isa_entries isa_labels isa_optional_names)
  set(${variable} "")
endforeach()

# The macro that the compiler defines for a feature, where it is not __FEATURE__.
set(isa_macro_NEON __ARM_NEON)
set(isa_macro_DOTPROD __ARM_FEATURE_DOTPROD)
set(isa_macro_I8MM __ARM_FEATURE_MATMUL_INT8)

macro(add_instruction_set name)
  cmake_parse_arguments(isa "" "TARGET;PARENT" "FEATURES;AARCH64_FLAGS;ARMV7_FLAGS" ${ARGN})
  set(isa_name ${name})
  set(EDGEFM_ISA_PARENT "${isa_PARENT}")
  string(TOUPPER ${name} isa_upper_name)
  list(APPEND isa_names ${name})
  set(isa_features_${name} ${isa_features_${isa_PARENT}} ${isa_FEATURES})
  set(isa_flags_aarch64_${name} ${isa_AARCH64_FLAGS})
  set(isa_flags_armv7l_${name} ${isa_ARMV7_FLAGS})
  if("${isa_TARGET}" STREQUAL "X86_64")
    list(TRANSFORM isa_features_${name} PREPEND -m OUTPUT_VARIABLE isa_flags_x86_64_${name})
  endif()

  # Separate sources, so that a program that never ranks links no ranking kernel.
  foreach(isa_part IN ITEMS scoring ranking)
    set(isa_entry_header kernels/select_kernels.h)
    if(isa_part MATCHES "ranking")
      set(isa_entry_header kernels/ranking/ranking_kernels.h)
    endif()
    configure_file(${isa_templates}/kernels.cpp.in ${isa_directory}/${isa_part}_${name}.cpp @ONLY)
    list(APPEND isa_sources ${isa_directory}/${isa_part}_${name}.cpp)
  endforeach()

  set(isa_mask 0U)
  set(isa_is_enabled 1)
  foreach(feature IN LISTS isa_features_${name})
    string(MAKE_C_IDENTIFIER ${feature} feature)
    string(TOUPPER ${feature} feature)
    string(APPEND isa_mask " | EDGEFM_CPU_${feature}")
    if(NOT DEFINED isa_macro_${feature})
      set(isa_macro_${feature} __${feature}__)
    endif()
    string(APPEND isa_is_enabled " && defined(${isa_macro_${feature}})")
  endforeach()
  set(isa_condition "defined(EDGEFM_TARGET_${isa_TARGET})")
  if(isa_PARENT)
    list(APPEND isa_optional_names ${name})
    if("${name}" IN_LIST isa_omitted_names OR "${isa_PARENT}" IN_LIST isa_omitted_names)
      list(APPEND isa_omitted_names ${name})
      set(isa_condition 0)
    endif()
  endif()
  string(REPLACE _ - isa_label ${name})
  string(APPEND isa_conditions "#if ${isa_condition} && "
         "(defined(EDGEFM_PER_FILE_OPTIONS) || (${isa_is_enabled}))\n"
         "#define EDGEFM_BUILDS_${isa_upper_name}\n"
         "#define EDGEFM_VISIT_${isa_upper_name}(X) X(${name}, EDGEFM_PATH_${isa_upper_name}, ${isa_mask})\n"
         "#else\n#define EDGEFM_VISIT_${isa_upper_name}(X)\n#endif\n")
  string(APPEND isa_entries " EDGEFM_VISIT_${isa_upper_name}(X)")
  string(APPEND isa_labels " X(EDGEFM_PATH_${isa_upper_name}, \"${isa_label}\")")
endmacro()

include(${isa_templates}/instruction_sets.cmake)
foreach(name IN LISTS isa_omitted_names)
  if(NOT name IN_LIST isa_optional_names)
    list(JOIN isa_optional_names ", " choices)
    message(FATAL_ERROR "EDGEFM_OMIT_INSTRUCTION_SETS names \"${name}\", which is none of: ${choices}.")
  endif()
endforeach()
configure_file(${isa_templates}/instruction_sets.h.in ${isa_directory}/instruction_sets.h @ONLY)
