// The options of `edgefm train` and of Python's training functions.
#pragma once

#include "options/option.h"
#include "trainers/fm/options.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::options {

// The lists point into `settings`, and are in the order of the command's help.
OptionList bind_fm_options(fm::TrainOptions& settings);
OptionList bind_rfgf_options(rfgf::RfgfOptions& settings);

}  // namespace edgefm::options
