edgefm_add_converter_library(
  DEPENDS base model
  SOURCES calibration.cpp equalize_units.cpp error_feedback.cpp fixed_point_plan.cpp item_attributes.cpp
          item_summary.cpp lower_mlp.cpp order_units.cpp quantize_layer.cpp quantize_row.cpp
          quantize_mixed_row.cpp scan_plan.cpp score_gradients.cpp)
