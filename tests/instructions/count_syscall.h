#pragma once

/* A system call number that Linux does not assign. */
#define COUNT_SYSCALL 4000
