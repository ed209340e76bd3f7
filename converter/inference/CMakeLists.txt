edgefm_add_converter_library(DEPENDS base model serialize SOURCES loaded_model.cpp)

# Cross-compiled tests need only the above.
if(EDGEFM_BUILD_CONVERTER)
  target_link_libraries(edgefm_inference PUBLIC edgefm_io)
  target_sources(edgefm_inference PRIVATE explain.cpp explanation_output.cpp
                 new_user.cpp ranker.cpp rating_explanation.cpp
                 row_text.cpp)
endif()
