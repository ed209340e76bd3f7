#include "base/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

namespace edgefm::inline base {
namespace {

// A chunk in flight. Its exception is rethrown in input order; oneTBB would rethrow the earliest in
// time.
struct PipelineSlot {
  std::unique_ptr<PipelineTask> task;
  std::exception_ptr exception;
};

class RangeTask final : public PipelineTask {
 public:
  using Process = std::function<void(size_t, size_t)>;

  RangeTask(size_t& next, size_t total, size_t chunk_size, const Process& process)
      : next_(&next), total_(total), chunk_size_(chunk_size), process_(&process) {}

  bool read() override {
    first_ = *next_;
    count_ = std::min(chunk_size_, total_ - first_);
    *next_ += count_;
    return count_ != 0;
  }
  void process() override { (*process_)(first_, count_); }
  void write() override {}

 private:
  size_t* next_;
  size_t total_;
  size_t chunk_size_;
  const Process* process_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace

unsigned resolve_thread_count(unsigned requested_count) {
  constexpr int kMaxDefaultCount = 8;
  if (requested_count != 0) return requested_count;
  return static_cast<unsigned>(std::min(tbb::info::default_concurrency(), kMaxDefaultCount));
}

void run_ordered_pipeline(unsigned thread_count,
                          const std::function<std::unique_ptr<PipelineTask>()>& make_task) {
  const int concurrency = std::min(static_cast<int>(resolve_thread_count(thread_count)),
                                   tbb::info::default_concurrency());
  // Spare slots keep threads busy while a slow chunk delays the writes. Chunks finish in order, so
  // the slots form a ring.
  std::vector<PipelineSlot> slots(concurrency == 1 ? 1 : concurrency + 2);
  size_t read_count = 0;
  size_t drained_count = 0;  // chunks that were written before this pass of the pipeline
  bool is_finished = false;

  const auto read = [&](tbb::flow_control& flow) -> PipelineSlot* {
    PipelineSlot& slot = slots[read_count % slots.size()];
    bool has_chunk = false;
    try {
      if (!slot.task) slot.task = make_task();
      const bool must_drain = read_count != drained_count && slot.task->would_block();
      if (!is_finished && !must_drain) {
        has_chunk = slot.task->read();
        is_finished = !has_chunk;
      }
    } catch (...) {
      slot.exception = std::current_exception();
      has_chunk = !std::exchange(is_finished, true);
    }
    if (has_chunk) {
      ++read_count;
    } else {
      flow.stop();
    }
    return &slot;
  };
  const auto process = [](PipelineSlot* slot) {
    try {
      if (!slot->exception) slot->task->process();
    } catch (...) {
      slot->exception = std::current_exception();
    }
    return slot;
  };
  const auto write = [](PipelineSlot* slot) {
    if (slot->exception) std::rethrow_exception(slot->exception);
    slot->task->write();
  };

  using enum tbb::filter_mode;
  const auto stages = tbb::make_filter<void, PipelineSlot*>(serial_in_order, read) &
                      tbb::make_filter<PipelineSlot*, PipelineSlot*>(parallel, process) &
                      tbb::make_filter<PipelineSlot*, void>(serial_in_order, write);
  tbb::task_arena(concurrency).execute([&] {
    do {
      tbb::parallel_pipeline(slots.size(), stages);
      drained_count = read_count;
    } while (!is_finished);
  });
}

void parallel_for(unsigned thread_count, size_t total, size_t chunk_size,
                  const std::function<void(size_t first, size_t count)>& process) {
  if (total <= chunk_size || thread_count == 1) {
    for (size_t first = 0; first < total; first += chunk_size) {
      process(first, std::min(chunk_size, total - first));
    }
    return;
  }
  size_t next = 0;
  run_ordered_pipeline(
      thread_count, [&] { return std::make_unique<RangeTask>(next, total, chunk_size, process); });
}

}  // namespace edgefm::inline base
