import { count, percentile } from "../figures.ts";
import { run, typescript } from "../processes.ts";
import { atMost, type Scenario } from "../results.ts";

export const scan: Scenario = async (lab) => {
  const workload = await lab.headline();
  const { table } = await lab.ours(workload);
  const input = { table, columns: workload.columns };
  const times = JSON.parse(await run(typescript("bench/lakegate/scan.ts"), { input }));
  const aged = percentile(times.aged, 0.5);
  const compacted = percentile(times.compacted, 0.5);
  return {
    title: `A full scan of ${count(workload.tableRows)} rows after ${lab.settings.commits} commits`,
    rows: [
      { table: "as the commits left it", "p50 ms": aged },
      { table: "freshly compacted", "p50 ms": compacted },
    ],
    targets: [atMost("times as long as when compacted", 1.5, aged / compacted)],
  };
};
