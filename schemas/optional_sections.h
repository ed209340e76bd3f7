// Specializes FlatBuffers' verifier for the optional sections. The runtime defines these functions,
// so that a build without a section's part links no code to verify it. Include format.h instead.
#pragma once

#include "flatbuffers/flatbuffers.h"

// From release 24.12, Verifier is an instance of a class template.
#if FLATBUFFERS_VERSION_MAJOR * 100 + FLATBUFFERS_VERSION_MINOR >= 2412
#define EDGEFM_VERIFIER_SPECIALIZATION \
  template <>                          \
  template <>
#else
#define EDGEFM_VERIFIER_SPECIALIZATION template <>
#endif

namespace edgefm::format {
struct Catalogue;
struct Encoders;
struct Entries;
struct Recommender;
}  // namespace edgefm::format

namespace flatbuffers {
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Catalogue* table);
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Encoders* table);
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Entries* table);
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Recommender* table);
}  // namespace flatbuffers
