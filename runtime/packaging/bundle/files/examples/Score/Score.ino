// Scores one row with an embedded model, and prints the prediction.
#include <Arduino.h>
#include <edgefm.h>

#include "score_row.h"

void setup() {
  Serial.begin(115200);
  float prediction = 0;
  const edgefm_status status = score_example_row(&prediction);
  if (status == EDGEFM_OK) {
    Serial.println(prediction, 4);
  } else {
    Serial.println(edgefm_status_text(status));
  }
}

void loop() {}
