import { mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { Table } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";
import { newTable } from "../support/tables.ts";

const disk = vi.hoisted(() => ({ fullFor: undefined }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const filling =
    (syscall) =>
    async (path, ...rest) => {
      if (disk.fullFor?.test(path)) throw Object.assign(new Error("no space left"), { code: "ENOSPC", syscall });
      return real[syscall](path, ...rest);
    };
  return { ...real, mkdir: filling("mkdir"), writeFile: filling("writeFile") };
});
afterEach(() => {
  disk.fullFor = undefined;
});

async function tableWithRows() {
  const table = await newTable({ schema: "id int", key: "id" });
  await table.upsert([{ id: 1 }, { id: 2 }]);
  return table;
}

it.each([/deletion_vector/, /staging.[\da-f-]{36}$/])("names a disk that is too full for %s", async (path) => {
  const table = await tableWithRows();
  disk.fullFor = path;
  const failure = { kind: "system", message: expect.stringContaining("Free some space") };
  await expect(table.stage("upsert", [{ id: 1 }])).rejects.toMatchObject(failure);
});

it.each(["staging", "index"])("neither deletes nor writes where a link in place of %s leads", async (name) => {
  const { location } = await tableWithRows();
  const outside = join(tempFolder(), "outside");
  mkdirSync(outside);
  writeFileSync(join(outside, "thesis.txt"), "the only copy");
  utimesSync(join(outside, "thesis.txt"), 1000, 1000);
  const link = join(location, "_delta_log", "_lakegate", name);
  rmSync(link, { recursive: true });
  symlinkSync(outside, link, "junction");

  const table = await Table.open(location);
  const refusal = { kind: "invalid", message: expect.stringContaining("symbolic link") };
  await expect(table.clean()).rejects.toMatchObject(refusal);
  await expect(table.upsert([{ id: 3 }])).rejects.toMatchObject(refusal);
  expect(readdirSync(outside)).toEqual(["thesis.txt"]);
});

it("writes to a table that is itself reached by a link", async () => {
  const link = join(tempFolder(), "link");
  symlinkSync((await tableWithRows()).location, link, "junction");
  expect((await (await Table.open(link)).upsert([{ id: 1 }])).rows.updated).toBe(1);
});
