// Violates every rule of check.sh, to test its detection. It is built twice into one archive.
#include <cstdlib>

namespace Eigen {  // NOLINT(readability-identifier-naming)
__attribute__((weak)) void* allocate() { return std::malloc(1); }
}  // namespace Eigen

__attribute__((weak)) void* block = Eigen::allocate();

// An instruction set counts as present if its object defines a function.
void select_kernels() {}
