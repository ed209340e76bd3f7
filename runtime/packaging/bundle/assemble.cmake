# Assembles the bundle in the current directory, and writes BINARY/NAME.tar.gz.
file(REMOVE_RECURSE ${NAME})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/files/ configured/ ${SOURCE}/runtime/include DESTINATION ${NAME}
     PATTERN *.in EXCLUDE)

# Arduino puts src/, and nothing else, on the include path of the library and of the application.
# All headers therefore lie below src/edgefm/, where they cannot hide the application's.
set(private ${CMAKE_CURRENT_BINARY_DIR}/${NAME}/src/edgefm/private)
file(COPY ${SOURCE}/runtime/include/edgefm DESTINATION ${NAME}/src)
file(COPY ${SOURCE}/runtime/src/ ${GENERATED}/ ${SOURCE}/schemas/ ${BINARY}/schemas/generated/
          ${FLATBUFFERS}/flatbuffers
     DESTINATION ${private} FILES_MATCHING PATTERN *.h PATTERN *.cpp)
file(WRITE ${private}/eigen_core.h "#pragma GCC system_header\n#include \"Eigen/Core\"\n")

# Adds the directory to each include of a private header, and the prelude to each source.
file(GLOB names RELATIVE ${private} ${private}/*)
list(JOIN names | names)
file(GLOB_RECURSE files ${private}/*)
list(REMOVE_ITEM files ${private}/eigen_core.h)
foreach(file IN LISTS files)
  file(READ ${file} text)
  string(REPLACE "#include <Eigen/Core>" "#include \"eigen_core.h\"" text "${text}")
  string(REGEX REPLACE "# *include \"(${names})([/\"])" "#include \"edgefm/private/\\1\\2" text "${text}")
  if(file MATCHES "\\.cpp$")
    string(PREPEND text "#include \"edgefm/private/prelude.h\"\n")
  elseif(file MATCHES "/private/(flatbuffers/.*|[a-z_]+_generated\\.h)$")
    string(PREPEND text "#pragma GCC system_header  // edgefm changed this line and the include paths\n")
  endif()
  file(WRITE ${file} "${text}")
endforeach()

# Of Eigen, only Core: some other modules have other licenses.
file(GLOB modules ${EIGEN}/Eigen/Core ${EIGEN}/Eigen/Version)
file(COPY ${modules} DESTINATION ${private}/Eigen)
file(COPY ${EIGEN}/Eigen/src/Core ${EIGEN}/Eigen/src/plugins DESTINATION ${private}/Eigen/src)

file(GLOB licenses /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/MPL-2.0)
if(licenses)
  file(COPY ${licenses} DESTINATION ${NAME}/licenses)
else()
  message(WARNING "Add the texts of Apache 2.0 and MPL 2.0 before you pass the bundle on.")
endif()

# An SDK copies an example out of the bundle, so each gets its own copy of the shared files.
set(shared_files ${NAME}/examples/score_row.h)
if(CONVERTER)
  execute_process(COMMAND ${CONVERTER} convert ${SOURCE}/tests/fixtures/demo/model.bin -o model.efm
                          --precision int8 --normalize false --task classification --self-test 4
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CONVERTER} embed model.efm -o model.c OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND shared_files model.c model.h)
else()
  message(WARNING "The bundle's examples have no model, because the edgefm command was not found.")
endif()
foreach(directory IN ITEMS Score zephyr/src esp-idf/main)
  file(COPY ${shared_files} DESTINATION ${NAME}/examples/${directory})
endforeach()
file(REMOVE ${NAME}/examples/score_row.h)

execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${BINARY}/${NAME}.tar.gz ${NAME}
                COMMAND_ERROR_IS_FATAL ANY)
