/* Assertions for test programs that have only the console of board.h. */
#ifndef CHECKS_H_
#define CHECKS_H_

#include "board.h"
#include "edgefm/edgefm.h"

/* These print a message and exit if the check fails. */
#define REQUIRE_OK(call) require_ok(call, #call)
void require_ok(edgefm_status status, const char* call);
/* `tolerance` is relative to max(abs(expected), 1). */
void require_near(float value, float expected, float tolerance, const char* description);

#endif /* CHECKS_H_ */
