// Prints the top ten of the example's module, from the files of the current directory.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

import {openRanker} from '../../targets/web/ranker.mjs';

const wasm = readFileSync('ranker.wasm');
const model = readFileSync('model.efm');
await assert.rejects(openRanker(wasm, model.subarray(0, 1000)), /^Error: model: \w/);

const ranker = await openRanker(wasm, model);
assert.deepEqual(ranker.fieldNames.toSorted(), ['battery', 'place', 'user']);
assert.throws(() => ranker.rankItems({app: 'app1'}), /app: the context has no such field/);
assert.throws(() => ranker.rankItems({battery: 'low'}), /battery: "low" is not a number/);
const best = ranker.rankItems({user: 'user7', place: 'home', battery: 0.75});
console.log(best.map(({item}) => item).join(' '));
