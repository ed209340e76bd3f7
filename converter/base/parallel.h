// Parallel loops whose results keep the input order.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace edgefm::inline base {

// Processes one chunk of a job after another, and owns that chunk's buffers.
class PipelineTask {
 public:
  virtual ~PipelineTask() = default;

  // Claims the next chunk, or returns false at the end. Called on one task at a time.
  virtual bool read() = 0;
  // Runs concurrently with other tasks.
  virtual void process() = 0;
  // Called on one task at a time, in the order of read().
  virtual void write() = 0;
  // Whether read() would block. If so, earlier chunks are written first, because the producer of
  // the input may be waiting for them.
  virtual bool would_block() const { return false; }
};

// `requested_count`, or for 0 the number of cores that this process may use, up to 8.
unsigned resolve_thread_count(unsigned requested_count);

// Runs the job on up to resolve_thread_count(thread_count) threads, including the caller's. An
// exception is rethrown after all earlier chunks are written, and no later chunk is written, so the
// outcome never depends on the number of threads.
void run_ordered_pipeline(unsigned thread_count,
                          const std::function<std::unique_ptr<PipelineTask>()>& make_task);

// Calls process(first, count) over [0, total) in chunks of at most `chunk_size`, and rethrows the
// exception of the earliest chunk that failed.
void parallel_for(unsigned thread_count, size_t total, size_t chunk_size,
                  const std::function<void(size_t first, size_t count)>& process);

}  // namespace edgefm::inline base
