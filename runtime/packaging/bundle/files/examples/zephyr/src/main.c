#include <zephyr/kernel.h>

#include "score_row.h"

int main(void) {
  float prediction = 0;
  const edgefm_status status = score_example_row(&prediction);
  if (status == EDGEFM_OK) {
    printk("prediction: %d per mille\n", (int)(prediction * 1000 + 0.5F));
  } else {
    printk("error: %s\n", edgefm_status_text(status));
  }
  return 0;
}
