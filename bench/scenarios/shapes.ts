import { count, meanMs, peakMiB } from "../figures.ts";
import type { LakegateSettings } from "../job.ts";
import type { Row, Scenario } from "../results.ts";
import {
  COMPOSITE_KEY,
  INTEGER_KEY,
  MANY_PARTITIONS,
  type Shape,
  SKEWED,
  STANDARD,
  UNPARTITIONED,
  WIDE,
} from "../shapes.ts";
import { DELTA_RS } from "../systems.ts";

interface Case {
  readonly shape: Shape;
  readonly settings?: LakegateSettings;
  /** A tenth of the rows and few commits, for a shape in which each is slow. */
  readonly heavy?: boolean;
}

const CASES: Record<string, Case> = {
  objects: { shape: STANDARD },
  Arrow: { shape: STANDARD, settings: { input: "arrow" } },
  "integer key": { shape: INTEGER_KEY },
  "composite key": { shape: COMPOSITE_KEY },
  "no partitions": { shape: UNPARTITIONED },
  "skewed updates": { shape: SKEWED },
  "copy-on-write": { shape: STANDARD, settings: { tableType: "copy-on-write" } },
  "200 columns": { shape: WIDE, heavy: true },
  "1,000 partitions": { shape: MANY_PARTITIONS, heavy: true },
};

const PEER_COMMITS = 2;

export const shapes: Scenario = async (lab) => {
  const rows: Row[] = [];
  for (const [name, { shape, settings, heavy }] of Object.entries(CASES)) {
    const commits = Math.min(lab.settings.commits, heavy ? 4 : 10);
    const workload = await lab.workload(heavy ? lab.smallRows / 10 : lab.smallRows, 1000, commits, shape);
    const ours = await lab.ours(workload, settings);
    const peer = await lab.peer(DELTA_RS, workload, PEER_COMMITS);
    rows.push({
      shape: name,
      rows: count(workload.tableRows),
      commits,
      "Lakegate ms": meanMs(ours),
      "peak MiB": peakMiB(ours),
      ...("absent" in peer
        ? { note: `delta-rs: ${peer.absent}` }
        : { "delta-rs ms": meanMs(peer), "× Lakegate": meanMs(peer) / meanMs(ours) }),
    });
  }
  return { title: "1,000-row upserts in other shapes", rows, targets: [] };
};
