// Ranks a model's catalogue through ranker.wasm, in a browser or in Node.js.

// Takes the bytes of ranker.wasm and of a model that has encoders and a catalogue. Returns
// `fieldNames`, the fields of a context, and `rankItems`. Throws an Error for a bad model.
export async function openRanker(wasmBytes, modelBytes) {
  const {exports} = (await WebAssembly.instantiate(wasmBytes)).instance;
  exports._initialize();

  // A view is invalid once the memory has grown, so each access makes its own.
  const viewMemory = (address) => new Uint8Array(exports.memory.buffer, address);
  const readText = (address) => {
    const bytes = viewMemory(address);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  };
  const copyBytes = (bytes) => {
    const address = exports.allocate_bytes(bytes.length);
    viewMemory(address).set(bytes);
    return address;
  };
  const checkStatus = (status, subject) => {
    if (status !== 0) throw new Error(`${subject}: ${readText(exports.get_status_text(status))}`);
  };

  const model = new Uint8Array(modelBytes);
  checkStatus(exports.open_model(copyBytes(model), model.length), 'model');
  const fieldIndices = new Map();
  for (let field = 0; exports.get_field_name(field) !== 0; ++field) {
    if (!exports.is_item_field(field)) fieldIndices.set(readText(exports.get_field_name(field)), field);
  }

  function encodeValue(name, value) {
    const field = fieldIndices.get(name);
    if (field === undefined) throw new Error(`${name}: the context has no such field`);
    if (!exports.is_text_field(field)) {
      if (Number.isNaN(Number(value))) throw new Error(`${name}: "${value}" is not a number`);
      checkStatus(exports.encode_number(field, Number(value)), name);
      return;
    }
    const text = copyBytes(new TextEncoder().encode(`${value}\0`));
    const status = exports.encode_text(field, text);
    exports.free_bytes(text);
    checkStatus(status, name);
  }

  // Returns the best `count` items, at most 100, as {item, score}. `context` maps field names to
  // raw values, or to arrays of them for lists. An empty value is missing.
  function rankItems(context, count = 10) {
    exports.clear_context();
    for (const [name, values] of Object.entries(context)) {
      for (const value of [values].flat()) {
        if ((value ?? '') !== '') encodeValue(name, value);
      }
    }
    checkStatus(exports.rank_items(count), 'ranking');
    return Array.from({length: exports.get_result_count()}, (_, rank) => {
      const name = exports.get_result_name(rank);
      const item = name !== 0 ? readText(name) : String(exports.get_result_id(rank));
      return {item, score: exports.get_result_score(rank)};
    });
  }

  return {fieldNames: [...fieldIndices.keys()], rankItems};
}
