// usage: node run_wasi.mjs PROGRAM FILE
// Runs a WASI program with FILE as its argument, and with access to that file's directory.
import {readFileSync} from 'node:fs';
import {basename, dirname} from 'node:path';
import {WASI} from 'node:wasi';

const [program, file] = process.argv.slice(2);
const wasi = new WASI({
  version: 'preview1',
  args: [program, `/input/${basename(file)}`],
  preopens: {'/input': dirname(file)},
  returnOnExit: true,
});
const {instance} = await WebAssembly.instantiate(readFileSync(program), wasi.getImportObject());
process.exitCode = wasi.start(instance);
