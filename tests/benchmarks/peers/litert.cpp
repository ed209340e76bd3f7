// DeepFM in LiteRT, through the C API of its compiled models. XNNPACK runs all but the gather.
#include "peers/tflite_graph.h"

// The package's library exports these, but comes without headers. All handles are pointers.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

struct LiteRtRankedTensorType {
  int32_t element_type;
  uint32_t rank;
  int32_t dimensions[8];
  uint32_t strides[8];
};

int LiteRtCreateEnvironment(int option_count, const void* options, void** environment);
int LiteRtCreateModelFromBuffer(void* environment, const void* bytes, size_t size, void** model);
int LiteRtCreateOptions(void** options);
int LiteRtSetOptionsHardwareAccelerators(void* options, int accelerators);
int LiteRtCreateCompiledModel(void* environment, void* model, void* options, void** compiled);
int LiteRtCreateTensorBufferFromHostMemory(const LiteRtRankedTensorType* type, void* memory,
                                           size_t size, void (*release)(void*), void** buffer);
int LiteRtRunCompiledModel(void* compiled, size_t signature, size_t input_count, void** inputs,
                           size_t output_count, void** outputs);
void LiteRtDestroyTensorBuffer(void* buffer);
void LiteRtDestroyCompiledModel(void* compiled);
void LiteRtDestroyOptions(void* options);
void LiteRtDestroyModel(void* model);
}
// NOLINTEND(readability-identifier-naming)

namespace edgefm::benchmarks {
namespace {

void check(int status) {
  if (status != 0) base::fail("LiteRT failed with status {}", status);
}

// `create` takes the arguments, followed by an output pointer for the new handle.
template <typename Create, typename... Arguments>
void* create_handle(Create create, Arguments... arguments) {
  void* handle = nullptr;
  check(create(arguments..., &handle));
  return handle;
}

using Handle = std::shared_ptr<void>;

class LiteRt : public Engine {
 public:
  LiteRt(const FusedDeepFm& model, Arithmetic arithmetic, int64_t batch)
      : batch_(static_cast<int32_t>(batch)), fields_(static_cast<int32_t>(model.fields)) {
    TfliteGraph graph(model, batch);
    file_ = graph.finish(build_deepfm(graph, model, arithmetic));
  }

  void open(int32_t* ids, float* predictions) override {
    constexpr int kCpu = 1;
    constexpr int32_t kFloat32 = 1;
    constexpr int32_t kInt32 = 2;
    static void* const environment = create_handle(LiteRtCreateEnvironment, 0, nullptr);
    model_ = {create_handle(LiteRtCreateModelFromBuffer, environment, file_.data(), file_.size()),
              LiteRtDestroyModel};
    options_ = {create_handle(LiteRtCreateOptions), LiteRtDestroyOptions};
    check(LiteRtSetOptionsHardwareAccelerators(options_.get(), kCpu));
    compiled_ = {
        create_handle(LiteRtCreateCompiledModel, environment, model_.get(), options_.get()),
        LiteRtDestroyCompiledModel};
    input_ = buffer(kInt32, fields_, ids);
    output_ = buffer(kFloat32, 1, predictions);
  }

  void run() override {
    void* input = input_.get();
    void* output = output_.get();
    check(LiteRtRunCompiledModel(compiled_.get(), 0, 1, &input, 1, &output));
  }

 private:
  Handle buffer(int32_t element_type, int32_t columns, void* memory) const {
    const LiteRtRankedTensorType type{element_type, 2, {batch_, columns}, {}};
    const size_t size = sizeof(float) * batch_ * columns + kPaddingSize;
    return {create_handle(LiteRtCreateTensorBufferFromHostMemory, &type, memory, size, nullptr),
            LiteRtDestroyTensorBuffer};
  }

  int32_t batch_;
  int32_t fields_;
  flatbuffers::DetachedBuffer file_;
  Handle model_;
  Handle options_;
  Handle input_;
  Handle output_;
  Handle compiled_;
};

}  // namespace

void add_litert(const Workload& workload, const Settings& settings, Contenders& contenders) {
  add_engines("LiteRT", make_engine<LiteRt>, workload, settings, contenders);
}

}  // namespace edgefm::benchmarks
