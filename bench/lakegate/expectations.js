/** Times a suite on a file, with the built package and no loader. See bench/expectations.ts. */

import { Dataset } from "lakegate";
import { loadSuite, runSuite } from "lakegate/expectations";

const [data, path] = process.argv.slice(2);
const suite = await loadSuite(path);
// The engine loads on first use, and imports are not timed.
await (await Dataset.from([{ ready: true }])).toArray();

const started = performance.now();
const { results } = await runSuite(await Dataset.open(data), suite);
const ms = performance.now() - started;
const outcomes = results.map(({ success, result }) => [
  success,
  "element_count" in result ? result.unexpected_count : null,
]);
console.log(JSON.stringify({ ms, peakBytes: process.resourceUsage().maxRSS * 1024, outcomes }));
