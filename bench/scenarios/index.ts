import type { Scenario } from "../results.ts";
import { checks } from "./checks.ts";
import { cold } from "./cold.ts";
import { concurrent } from "./concurrent.ts";
import { load } from "./load.ts";
import { s3 } from "./s3.ts";
import { scale } from "./scale.ts";
import { scan } from "./scan.ts";
import { shapes } from "./shapes.ts";
import { stall } from "./stall.ts";
import { bulk, upsert } from "./upsert.ts";

export const SCENARIOS: Record<string, Scenario> = {
  upsert,
  scale,
  checks,
  cold,
  s3,
  bulk,
  load,
  scan,
  concurrent,
  stall,
  shapes,
};

/** `scale` takes as long as all the others, and tens of gigabytes. */
export const DEFAULT_SCENARIOS = Object.keys(SCENARIOS).filter((name) => name !== "scale");
