import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder } from "../../src/store/process-folder.ts";
import { tempFolder } from "../support/environment.ts";

it("clears the scratch folders of dead processes, and nothing else however old", async () => {
  const parent = tempFolder();
  const own = basename(scratchFolder(tempFolder()));
  const nameOf = (pid) => own.replace(`@${process.pid}@`, `@${pid}@`);
  const dead = nameOf(spawnSync(process.execPath, ["--version"]).pid);
  const elsewhere = (host) => dead.replace(/-[^@]*/, `-${host}`);
  const old = [nameOf(process.ppid), "lakegate-cache-0", "a-folder", elsewhere("~old")];
  const all = [...old, dead, elsewhere("new")];
  for (const name of all) mkdirSync(join(parent, name, "spill"), { recursive: true });
  for (const name of old) utimesSync(join(parent, name), 0, 0);

  expect(statSync(scratchFolder(parent)).mode & 0o777).toBe(0o700);
  const gone = () => all.filter((name) => !existsSync(join(parent, name)));
  await expect.poll(gone, { timeout: 10_000 }).toEqual([elsewhere("~old"), dead]);
});
