import { count, percentile } from "../figures.ts";
import type { Timing } from "../job.ts";
import { atMost, type Scenario } from "../results.ts";
import { LAKEGATE } from "../systems.ts";
import { AT_ONCE, smallUpserts } from "./concurrent.ts";
import { bulkWorkload } from "./upsert.ts";

export const stall: Scenario = async (lab) => {
  const headline = await lab.headline();
  const bulk = await bulkWorkload(lab);
  const writes: Record<string, readonly Timing[]> = {
    [`load of ${count(headline.tableRows)} rows`]: [(await lab.load(LAKEGATE, headline)).load as Timing],
    "1,000 objects": (await lab.ours(headline)).commits,
    [`${count(bulk.batchRows)} objects`]: (await lab.ours(bulk)).commits,
    [`${count(bulk.batchRows)} Arrow rows`]: (await lab.ours(bulk, { input: "arrow" })).commits,
    [`${AT_ONCE} upserts at once`]: (await smallUpserts(lab, AT_ONCE)).commits,
  };
  const rows = Object.entries(writes).map(([write, timings]) => {
    const stalls = timings.map(({ stallMs }) => stallMs as number);
    const [first = 0, ...later] = stalls;
    return {
      write,
      "first write, ms": first,
      ...(later.length > 0 && { "later writes, p50 ms": percentile(later, 0.5), "longest ms": Math.max(...later) }),
    };
  });
  const longest = Math.max(...Object.values(writes).flatMap((all) => all.map(({ stallMs }) => stallMs as number)));
  return {
    title: "The longest stall of the event loop during a write",
    rows,
    targets: [atMost("ms, first writes included", 50, longest)],
  };
};
