import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { openStore } from "../../src/store/open.ts";
import { describeWith, peerPython, sharedCases, tempFolder } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";

const cases = join(sharedCases, "hudi");
const names = existsSync(cases) ? readdirSync(cases).flatMap((file) => /^(.*)\.zip$/.exec(file)?.[1] ?? []) : [];
const listing = async (location) => (await openStore(location)).list("", { recursive: true });

function unpack(name) {
  const expected = JSON.parse(readFileSync(join(cases, `${name}.expected.json`), "utf8"));
  const folder = tempFolder();
  execFileSync(peerPython, ["-m", "zipfile", "-e", join(cases, `${name}.zip`), folder]);
  return { ...expected, folder: join(folder, expected.root) };
}

async function expectRows(dataset, { rows, sortBy }) {
  if (rows.length === 0) return expect(await dataset.toArray()).toEqual([]);
  const found = await dataset.sql(`select * from <TABLE_NAME> order by ${sortBy}`).toArray();
  const plain = (value) => (typeof value === "bigint" ? Number(value) : value);
  const columns = Object.keys(rows[0]);
  expect(found.map((row) => Object.fromEntries(columns.map((name) => [name, plain(row[name])])))).toEqual(rows);
}

describeWith(cases, "it holds tables that Hudi wrote", "Hudi's own tables", () => {
  it.each(names)("%s is read and imported, or refused", async (name) => {
    const expected = unpack(name);
    const { folder, refuse, rowCount } = expected;
    if (refuse) return expect(Dataset.open(folder)).rejects.toThrow(/lance/i);
    const before = await listing(folder);
    await expectRows(await Dataset.open(folder), expected);

    const repeatsKey = name.startsWith("v9_timebasedkeygen");
    const options = { onNotice: () => {}, upkeep: false };
    if (repeatsKey) await expect(Table.import(folder, tempFolder(), options)).rejects.toThrow("repeated for 1 value");
    const { table } = await Table.import(folder, tempFolder(), {
      ...options,
      duplicates: repeatsKey ? "newest" : "fail",
    });
    if (!repeatsKey) await expectRows(await table.snapshot(), expected);
    await table.upsert(await Dataset.open(folder));
    expect(await (await table.snapshot()).count()).toBe(repeatsKey ? rowCount - 1 : rowCount);
    await table.close();
    expect(await listing(folder)).toEqual(before);
  });

  it.each(["v6_nonpartitioned", "mor_v6_simplekeygen_nonhivestyle"])("%s has its nested values", async (name) => {
    const sql = "select arrayField[0].arr_struct_f1 a, map_values(mapField)[0].map_field_value_struct_f1 m";
    const rows = await (await Dataset.open(unpack(name).folder)).sql(`${sql} from <TABLE_NAME>`).toArray();
    expect(rows).toEqual(Array(4).fill({ a: expect.any(String), m: expect.any(Number) }));
  });

  describeWithMinio("on S3", (newBucket) => {
    it("reads and imports a merge-on-read table", async () => {
      const expected = unpack("mor_v8_trips_8i3u1d");
      const { location, s3 } = await newBucket();
      const store = await openStore(`${location}/hudi`, { s3 });
      for (const { path } of await listing(expected.folder)) {
        if (!/\.crc$|\/metadata\//.test(path)) await store.put(path, readFileSync(join(expected.folder, path)));
      }
      await expectRows(await Dataset.open(store.location, { s3 }), expected);
      const { table } = await Table.import(store.location, `${location}/new`, { s3 });
      await expectRows(await table.snapshot(), expected);
      await table.close();
    });
  });
});
