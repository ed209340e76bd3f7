# The compiler options of each instruction set's sources.

# Kernels are optimized even in a debug build: a library function that is left out of line could be
# shared between instruction sets.
set(kernel_options -O2 -DNDEBUG)
set_property(SOURCE ${isa_sources} APPEND PROPERTY COMPILE_OPTIONS ${kernel_options})
set_property(SOURCE ${isa_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
# These checks keep each of Eigen's temporaries in memory, and a set then takes many minutes to
# compile. Addresses and arithmetic are still checked.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set_property(SOURCE ${isa_sources} APPEND PROPERTY COMPILE_OPTIONS -g0
               -fno-sanitize-address-use-after-scope
               -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr,bounds,bool,enum)
endif()

# Tells the sources that each set is compiled, whatever the options of the other files.
target_compile_options(edgefm_runtime PRIVATE -DEDGEFM_PER_FILE_OPTIONS)

# The compiler's macros identify its target. CMAKE_SYSTEM_PROCESSOR can name the build machine.
include(CheckCXXSymbolExists)
block()
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  foreach(macro IN ITEMS x86_64 aarch64 arm linux)
    check_cxx_symbol_exists(__${macro}__ "" EDGEFM_COMPILER_DEFINES_${macro})
  endforeach()
endblock()

# Appends the options of each set on `cpu`. Further arguments precede each option.
function(add_instruction_set_options cpu)
  foreach(name IN LISTS isa_names)
    set(options "")
    foreach(option IN LISTS isa_flags_${cpu}_${name})
      list(APPEND options ${ARGN} ${option})
    endforeach()
    if(-mavx512f IN_LIST options)
      # GCC's own AVX-512 header triggers its warnings about undefined vectors.
      list(APPEND options -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    endif()
    set_property(SOURCE ${isa_directory}/scoring_${name}.cpp ${isa_directory}/ranking_${name}.cpp
                 APPEND PROPERTY COMPILE_OPTIONS ${options})
  endforeach()
endfunction()

if(APPLE AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # One command can compile several architectures, and Xcode chooses them at build time.
  add_instruction_set_options(x86_64 -Xarch_x86_64)
  add_instruction_set_options(aarch64 -Xarch_arm64)
  add_instruction_set_options(aarch64 -Xarch_arm64e)
  target_compile_options(edgefm_runtime PRIVATE -Wno-unused-command-line-argument)
elseif(EDGEFM_COMPILER_DEFINES_x86_64)
  add_instruction_set_options(x86_64)
  # Since a microcode update, Skylake does not cache a decoded jump that touches a 32-byte boundary.
  target_compile_options(edgefm_runtime PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:-Wa,-mbranches-within-32B-boundaries>
                         $<$<CXX_COMPILER_ID:Clang>:-mbranches-within-32B-boundaries>)
  if(MINGW)
    # GCC spills AVX registers with aligned moves, but aligns Windows' stack to only 16 bytes.
    target_compile_options(edgefm_runtime PRIVATE
                           $<$<CXX_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
  endif()
elseif(EDGEFM_COMPILER_DEFINES_aarch64)
  add_instruction_set_options(aarch64)
elseif(EDGEFM_COMPILER_DEFINES_arm AND EDGEFM_COMPILER_DEFINES_linux)
  add_instruction_set_options(armv7l)
elseif(EDGEFM_COMPILER_DEFINES_arm)
  # For firmware that sets UNALIGN_TRP, or keeps a model in device memory.
  target_compile_options(edgefm_runtime PRIVATE -mno-unaligned-access)
endif()
