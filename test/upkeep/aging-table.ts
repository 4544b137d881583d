import { onTestFinished } from "vitest";
import { changeTable, shapeActions } from "../../src/delta/metadata.ts";
import { MemoryStore, Table } from "../../src/index.ts";
import { openWriter } from "../../src/table/open.ts";
import { systemClock } from "../../src/timeline/clock.ts";
import { commitUpkeep } from "../../src/upkeep/commit.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const row = (id, ts = 1, p = "a") => ({ id, ts, p });

/** Sets any Delta property, as another tool could. */
export function setProperties(writer, configuration) {
  return commitUpkeep(writer, "properties", undefined, async ({ snapshot, state }) => ({
    state,
    actions: shapeActions(snapshot, changeTable(snapshot, { configuration })),
  }));
}

/** A table in memory whose time passes only when told to. Its leases are not renewed meanwhile, as if writers froze. */
export async function agingTable({ properties, ...options } = {}) {
  let now = Date.UTC(2030, 0, 1);
  const timers = new Set();
  const clock = {
    ...systemClock,
    now: () => now++,
    sleep: async () => {},
    schedule(_milliseconds, callback) {
      timers.add(callback);
      return () => timers.delete(callback);
    },
  };
  const store = new MemoryStore(clock.now);
  const definition = { schema: "id int, ts int, p string", key: "id", ordering: "ts" };
  const table = await Table.create(store, { ...definition, upkeep: false, clock, ...options });
  onTestFinished(() => table.close());
  const writer = await openWriter(store, { clock }, "open");
  if (properties) await setProperties(writer, properties);
  return {
    table,
    store,
    clock,
    writer,
    open: (more) => Table.open(store, { clock, upkeep: false, ...more }),
    head: () => writer.timeline.head(),
    pass(milliseconds) {
      now += milliseconds;
    },
    async renewLeases() {
      for (const callback of [...timers]) callback();
      await new Promise(setImmediate);
    },
    async paths(pattern) {
      return (await store.list("", { recursive: true })).map(({ path }) => path).filter((path) => pattern.test(path));
    },
  };
}
