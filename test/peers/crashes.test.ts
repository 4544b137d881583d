import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { systemClock } from "../../src/timeline/clock.ts";
import { Dice } from "../simulation/scheduler.ts";
import { startChild } from "../support/children.ts";
import { tempFolder } from "../support/environment.ts";

const KILLS = Number(process.env.KILLS ?? 200);
const run = promisify(execFile);

describe("a table on disk", () => {
  it(`is sound and takes the next write after each of ${KILLS} kills`, { timeout: 1_800_000 }, async () => {
    const folder = tempFolder();
    const dice = new Dice("kills");
    let acknowledged = 0;
    for (let kills = 0; kills <= KILLS; kills++) {
      const child = startChild("crashes-child.mjs", ["write", folder], { TMPDIR: folder });
      const { batch, ...found } = await child.next();
      expect(found).toEqual({ problems: [], whole: true });
      // The batch that was under way may have landed unacknowledged.
      expect([acknowledged, acknowledged + 1]).toContain(batch);
      const started = performance.now();
      acknowledged = await child.next();
      expect(acknowledged).toBe(batch + 1);
      await sleep((dice.below(1000, "moment") / 1000) * (performance.now() - started));
      child.kill();
      for (let next = await child.next(); next !== undefined; next = await child.next()) acknowledged = next;
    }

    const location = join(folder, "table");
    const settled = await Table.open(location);
    await settled.replay({ where: "false" });
    const writes = (await settled.timeline()).filter(
      ({ state, operation }) => state === "completed" && operation === "upsert",
    );
    const column = async (suffix, name) => {
      const side = await Table.open(location + suffix);
      expect((await side.verify()).problems).toEqual([]);
      const values = (await side.snapshot()).sql(
        `select ${name} as value from <TABLE_NAME> order by meta_lakegate_version`,
      );
      return (await values.toArray()).map(({ value }) => value);
    };
    expect(await column("_error", "int(batch)")).toEqual(writes.map((_, index) => index + 1));
    expect(await column("_stats", "meta_lakegate_instant")).toEqual(writes.map(({ instant }) => instant));

    const clock = { ...systemClock, now: () => Date.now() + 8 * 86_400_000 };
    const table = await Table.open(location, { clock });
    expect((await table.clean()).rolledBack).not.toEqual([]);
    const { problems, files } = await table.verify();
    expect(problems).toEqual([]);
    expect(readdirSync(table.location).filter((name) => name.endsWith(".parquet"))).toHaveLength(files);
    expect(readdirSync(join(table.location, "_delta_log/_lakegate/staging"))).toEqual([]);
    await table.replay({ where: "false" });
    expect(readdirSync(join(table.location, "_delta_log/_lakegate/outbox"))).toEqual([]);
  });

  it("says so when the disk fills, at whichever step, and is sound once there is room", async (context) => {
    const folder = tempFolder();
    // A private mount namespace lets any user mount a small file system, which goes with the process.
    const onSmallDisk = (...command) =>
      run("unshare", ["-rm", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"', folder, ...command]);
    await onSmallDisk("true").catch((error) => {
      if (process.env.CI) throw error;
      context.skip("This needs Linux with user namespaces.");
    });
    const { stdout } = await onSmallDisk(
      process.execPath,
      join(import.meta.dirname, "crashes-child.mjs"),
      "fill",
      folder,
    );

    const tries = JSON.parse(stdout);
    for (const { error, expected, found } of tries) {
      expect(found).toEqual({ problems: [], whole: true, batch: expected });
      if (error) expect(error).toEqual({ kind: "system", message: expect.stringMatching(/space/i) });
    }
    const failures = tries.filter(({ error }) => error);
    expect(new Set(failures.map(({ name }) => name))).toEqual(new Set(["write", "compact", "checkpoint"]));
    expect(failures.map(({ error }) => error.message)).toContainEqual(expect.stringMatching(/^Nothing was committed/));
  });
});
