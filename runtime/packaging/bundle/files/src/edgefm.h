/* Arduino finds a library by a header at the top of its src/ directory. */
#include "edgefm/edgefm.h"
