edgefm_add_converter_library(
  DEPENDS base model io serialize inference features evaluate
  SOURCES column_plan.cpp export_model.cpp fit.cpp interaction_log.cpp interaction_set.cpp kernels.cpp
          labels.cpp learner.cpp mlp_pass.cpp network.cpp optimizer.cpp options.cpp prior.cpp
          query_batch.cpp
          ranking_export.cpp ranking_fit.cpp ranking_learner.cpp ranking_validation.cpp
          residual_mlp.cpp softmax_pass.cpp towers.cpp
          sparse_scaling.cpp sparse_set.cpp splits.cpp table_set.cpp
          table_targets.cpp table_validation.cpp train.cpp warm_interactions.cpp
          warm_start.cpp weights.cpp)

# Training's inner loops are built for the baseline processor, and on x86-64 again for AVX2.
# They are always optimised and Eigen is renamed, so that the two builds share no inline function:
# the linker would keep just one.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-O2;-fno-math-errno;-fno-tree-slp-vectorize")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(edgefm_train_avx2 OBJECT kernels.cpp)
  target_link_libraries(edgefm_train_avx2 PRIVATE edgefm_features)
  target_include_directories(edgefm_train_avx2 PRIVATE ${PROJECT_SOURCE_DIR}/converter)
  target_compile_options(edgefm_train_avx2 PRIVATE -mavx2 -mfma)
  target_compile_definitions(edgefm_train_avx2 PRIVATE Eigen=EigenTrainAvx2
                             EDGEFM_TRAINING_KERNELS=kAvx2TrainingKernels)
  target_sources(edgefm_fm PRIVATE $<TARGET_OBJECTS:edgefm_train_avx2>)
endif()
