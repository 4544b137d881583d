import { join } from "node:path";
import { type Command, ROOT, typescript } from "./processes.ts";

export interface System {
  readonly name: string;
  readonly command: Command;
  /** The argument of `bench/install-peer`. */
  readonly install?: string;
  /** A JVM loads the table in the process that then upserts, so that it is as warm as can be. */
  readonly onJvm?: boolean;
}

const python = (environment: string, script: string): Command => [
  join(ROOT, ".peers", environment, "bin/python"),
  "-B",
  join(ROOT, "bench/peers", script),
];

export const LAKEGATE: System = { name: "Lakegate", command: typescript("bench/lakegate/write.ts") };

export const DELTA_RS: System = { name: "delta-rs", command: python("python", "delta_rs.py"), install: "delta-rs" };

export const DUCKLAKE: System = { name: "DuckLake", command: python("ducklake", "duck_lake.py"), install: "ducklake" };

export const SPARK_PEERS: readonly System[] = [
  { name: "Delta for Spark", command: python("python", "delta_spark.py"), install: "delta-spark", onJvm: true },
  { name: "Hudi", command: python("hudi", "hudi_spark.py"), install: "hudi", onJvm: true },
];

export const cliWrite = (table: string, file: string): Command => [
  process.execPath,
  join(ROOT, "dist/src/cli/main.js"),
  "write",
  table,
  file,
];
