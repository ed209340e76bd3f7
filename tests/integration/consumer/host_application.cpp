// An application's own use of the libraries that the runtime also uses, with other settings.
#define EIGEN_DONT_VECTORIZE
#include <flatbuffers/flatbuffers.h>

#include <Eigen/Core>
#include <cstdlib>

#include "model.h"

__attribute__((constructor)) static void use_both_libraries() {
  flatbuffers::Verifier verifier(model_bytes, MODEL_SIZE);
  if (verifier.VerifyOffset(0) == 0 || Eigen::Vector4f::Ones().sum() != 4) std::abort();
}
