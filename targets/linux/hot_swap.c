/* Replaces a mapped model while threads score with it:  example_hot_swap LIVE.efm NEXT.efm...
 *
 * Each NEXT that passes its checks is renamed over LIVE, so a restart finds either the old file or
 * the new one, whole. Requests in flight finish on the model that they started with.
 * A mutex and a reference count suit a service with a heap; firmware uses edgefm_swap instead. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "mapped_model.h"

enum { kThreadCount = 4, kScratchSize = 4096, kRequestsBetweenSwaps = 1000 };

typedef struct {
  MappedModel mapped;
  atomic_int reference_count; /* requests in flight, plus one while it is the current model */
} SharedModel;

static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static SharedModel* current;
static atomic_bool stopping;
static atomic_ulong served_count, failed_count;

static SharedModel* acquire_model(void) {
  pthread_mutex_lock(&current_lock);
  SharedModel* shared = current;
  ++shared->reference_count;
  pthread_mutex_unlock(&current_lock);
  return shared;
}

static void release_model(SharedModel* shared) {
  if (shared == NULL || --shared->reference_count != 0) return;
  unmap_model(&shared->mapped);
  free(shared);
}

static void publish_model(const MappedModel* mapped) {
  SharedModel* next = malloc(sizeof(SharedModel));
  if (next == NULL) abort();
  next->mapped = *mapped;
  atomic_init(&next->reference_count, 1);
  pthread_mutex_lock(&current_lock);
  SharedModel* previous = current;
  current = next;
  pthread_mutex_unlock(&current_lock);
  release_model(previous);
}

static void* serve_requests(void* unused) {
  EDGEFM_ALIGNED unsigned char scratch[kScratchSize];
  const uint32_t ids[] = {0, 1};
  const uint16_t fields[] = {0, 1};
  const edgefm_row request = {ids, NULL, fields, 2};
  while (!stopping) {
    SharedModel* shared = acquire_model();
    float prediction = 0;
    const edgefm_status status =
        edgefm_score(&shared->mapped.model, &request, scratch, sizeof(scratch), &prediction);
    release_model(shared);
    ++*(status == EDGEFM_OK ? &served_count : &failed_count);
  }
  return unused;
}

/* This and replace_model return NULL on success, or the reason for keeping the old model. */
static const char* check_replacement(const edgefm_model* next,
                                     const edgefm_deployment_info* deployed) {
  EDGEFM_ALIGNED unsigned char scratch[kScratchSize];
  edgefm_deployment_info info;
  edgefm_status status =
      edgefm_check_replacement(next, deployed->fields_fingerprint, scratch, sizeof(scratch));
  SharedModel* serving = acquire_model();
  if (status == EDGEFM_OK) {
    status = edgefm_check_compatibility(next, &serving->mapped.model, NULL, NULL);
  }
  release_model(serving);
  if (status == EDGEFM_OK) status = edgefm_get_deployment_info(next, &info);
  if (status != EDGEFM_OK) return edgefm_status_text(status);
  /* The requests hold ids. A service that encodes raw values would not need this. */
  return info.numbering_fingerprint == deployed->numbering_fingerprint ? NULL : "its ids differ";
}

static const char* replace_model(const char* live_path, const char* next_path,
                                 const edgefm_deployment_info* deployed) {
  MappedModel next;
  const char* error = map_model(next_path, &next);
  if (error != NULL) return error;
  error = check_replacement(&next.model, deployed);
  if (error == NULL && rename(next_path, live_path) != 0) error = "it cannot be renamed";
  if (error == NULL) {
    publish_model(&next);
  } else {
    unmap_model(&next);
  }
  return error;
}

static void wait_for_requests(void) {
  const unsigned long start = served_count + failed_count;
  while (served_count + failed_count - start < kRequestsBetweenSwaps) sched_yield();
}

int main(int argc, char** argv) {
  MappedModel first;
  edgefm_deployment_info deployed;
  const char* error = argc < 2 ? "usage: LIVE.efm NEXT.efm..." : map_model(argv[1], &first);
  if (error != NULL || edgefm_get_deployment_info(&first.model, &deployed) != EDGEFM_OK) {
    fprintf(stderr, "%s\n", error != NULL ? error : "the model has no fingerprints");
    return 1;
  }
  publish_model(&first);

  pthread_t threads[kThreadCount];
  for (int i = 0; i < kThreadCount; ++i) {
    if (pthread_create(&threads[i], NULL, serve_requests, NULL) != 0) abort();
  }
  for (int i = 2; i < argc; ++i) {
    wait_for_requests();
    error = replace_model(argv[1], argv[i], &deployed);
    printf("%s: %s%s\n", argv[i], error != NULL ? "refused: " : "serving", error ? error : "");
  }
  wait_for_requests();
  stopping = true;
  for (int i = 0; i < kThreadCount; ++i) pthread_join(threads[i], NULL);
  release_model(current);
  printf("%lu requests served, %lu failed\n", (unsigned long)served_count,
         (unsigned long)failed_count);
  return failed_count != 0;
}
