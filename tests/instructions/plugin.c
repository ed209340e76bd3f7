/* A qemu plugin that counts executed instructions. When the guest makes the system call
 * COUNT_SYSCALL, it prints the count since the last such call divided by the argument, unless that
 * is 0. Debian ships no header for plugins, so the few calls needed are declared here. */
#include <stdint.h>
#include <stdio.h>

#include "count_syscall.h"

typedef uint64_t plugin_id;
typedef void on_syscall(plugin_id, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                        uint64_t, uint64_t, uint64_t, uint64_t);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id id, void (*callback)(plugin_id, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*callback)(unsigned, void*), int flags,
                                          void* data);
void qemu_plugin_register_vcpu_syscall_cb(plugin_id id, on_syscall* callback);
size_t qemu_plugin_tb_n_insns(const void* block);

int qemu_plugin_version = 1;

static uint64_t executed_count;

static void count_block(unsigned cpu, void* length) { executed_count += (uintptr_t)length; }

static void instrument_block(plugin_id id, void* block) {
  qemu_plugin_register_vcpu_tb_exec_cb(block, count_block, 0, (void*)qemu_plugin_tb_n_insns(block));
}

static void report_count(plugin_id id, unsigned cpu, int64_t number, uint64_t divisor, uint64_t a2,
                         uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7,
                         uint64_t a8) {
  if (number != COUNT_SYSCALL) return;
  if (divisor != 0) (void)dprintf(1, " %.0f |", (double)executed_count / (double)divisor);
  executed_count = 0;
}

int qemu_plugin_install(plugin_id id, const void* info, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, instrument_block);
  qemu_plugin_register_vcpu_syscall_cb(id, report_count);
  return 0;
}
