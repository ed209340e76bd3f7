// The score bounds of a catalogue's groups.
#pragma once

#include <cstdint>

namespace edgefm::serialize {

// Fills `ScoreBounds.groups`, if present, in an otherwise complete file. The maxima are computed
// from the stored numbers, so they hold for the quantized scores.
void record_score_bounds(uint8_t* file);

}  // namespace edgefm::serialize
