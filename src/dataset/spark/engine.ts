/** A Spark cluster as users hold it. */

import { clusterSource } from "../../engine/cluster.ts";
import { query, type Relation } from "../../engine/relation.ts";
import type { SparkOptions } from "../../engine/spark/connect.ts";
import { LakegateError } from "../../errors.ts";
import type { Dataset } from "../../plugin/index.ts";
import { quotedTables } from "../../sql/index.ts";
import { datasetOf } from "../dataset.ts";
import { SparkCluster } from "./cluster.ts";

export interface Engine {
  /** One query over the tables of the cluster's catalog, such as `shop.sales.orders`. Nothing runs until it is read. */
  sql(text: string): Dataset;
  /** Stops what is running, and frees the session on the cluster. */
  close(): Promise<void>;
}

/** Kept outside the engines, so that only SQL of our own making can be sent through one. */
const clusters = new WeakMap<Engine, SparkCluster>();

/** The cluster at a Spark Connect address, such as `sc://host:15002`. It is first contacted when work needs it. */
export function spark(address: string, options: SparkOptions = {}): Engine {
  const cluster = new SparkCluster(address, options);
  const engine: Engine = {
    sql(text) {
      const tables = quotedTables(text);
      return datasetOf(async ({ signal }) => {
        const views: [string, Relation][] = [];
        for (const name of tables) views.push([name, await catalogTable(cluster, name, signal)]);
        const rows = query(text, Object.fromEntries(views));
        // Pinned as a whole, since it may read no table at all.
        return clusterSource(cluster, rows.schema, (remote) => remote.select(rows));
      });
    },
    close: () => cluster.close(),
  };
  clusters.set(engine, cluster);
  return engine;
}

/** What is behind the option `engine`. */
export function clusterOf(engine: Engine | undefined): SparkCluster | undefined {
  const cluster = engine && clusters.get(engine);
  if (cluster || engine === undefined) return cluster;
  throw new LakegateError("invalid", 'The option `engine` takes what spark("sc://host:15002") returns.');
}

async function catalogTable(cluster: SparkCluster, name: string, signal: AbortSignal | undefined): Promise<Relation> {
  const statement = `SELECT * FROM ${name}`;
  return clusterSource(cluster, await cluster.schemaOf(statement, signal), async () => statement);
}
