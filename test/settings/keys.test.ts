import { describe, expect, it } from "vitest";
import { COUNT, EQUALITY, LIST, QUERIES, resolve, SINGLE } from "./support.ts";

const WRITE = "hoodie.datasource.write";
const KEY = `${WRITE}.recordkey.field`;
const ORDERING = `${WRITE}.precombine.field`;
const DUPLICATES = "hoodie.datasource.insert.dup.policy";

describe("table and write keys", () => {
  it.each([
    [{ [KEY]: "a, b.c" }, { key: ["a", "b.c"], defaultKeyScope: "partition", keyScope: undefined }],
    [{ [`spark.${KEY}`]: "id" }, { key: ["id"] }],
    [
      { [KEY]: "id", "hoodie.index.type": "global_bloom" },
      { keyScope: "table", defaultKeyScope: undefined },
    ],
    [{ [KEY]: "id", "hoodie.index.type": "BUCKET" }, { defaultKeyScope: "partition" }],
    [{ "hoodie.index.type": "BLOOM" }, { defaultKeyScope: undefined }],
    [{ [ORDERING]: "ts", "hoodie.table.ordering.fields": "ts" }, { ordering: ["ts"] }],
    [{ [ORDERING]: "ts", "hoodie.write.record.merge.mode": "COMMIT_TIME_ORDERING" }, { ordering: [] }],
    [{ [`${WRITE}.partitionpath.field`]: "region:SIMPLE,day" }, { partitionBy: ["region", "day"] }],
    [{ [`${WRITE}.partitionpath.field`]: "" }, { partitionBy: undefined }],
    [
      {
        [`${WRITE}.partitionpath.field`]: "p",
        [`${WRITE}.keygenerator.class`]: "org.apache.hudi.keygen.NonpartitionedKeyGenerator",
      },
      { partitionBy: [] },
    ],
    [
      { [`${WRITE}.table.type`]: "COPY_ON_WRITE", "hoodie.table.name": 7 },
      { tableType: "copy-on-write", name: "7" },
    ],
    [{ [`${WRITE}.operation`]: "bulk_insert" }, { write: { operation: "insert" } }],
    [{ [`${WRITE}.operation`]: "insert_overwrite" }, { write: { operation: "overwrite", replace: "partitions" } }],
    [{ [`${WRITE}.operation`]: "INSERT_OVERWRITE_TABLE" }, { write: { operation: "overwrite", replace: "table" } }],
    [{ [DUPLICATES]: "drop" }, { write: { onDuplicate: "skip" } }],
    [{ [`${WRITE}.insert.drop.duplicates`]: true }, { write: { onDuplicate: "skip" } }],
    [
      { [`${WRITE}.payload.class`]: "org.apache.hudi.common.model.PartialUpdateAvroPayload" },
      { write: { partial: true } },
    ],
  ])("reads %j", async (settings, options) => {
    expect(await resolve({ settings })).toMatchObject(options);
  });

  it.each([
    { [`${WRITE}.operation`]: "delete_partition" },
    { [`${WRITE}.keygenerator.class`]: "org.apache.hudi.keygen.TimestampBasedKeyGenerator" },
    { [`${WRITE}.partitionpath.field`]: "ts:TIMESTAMP" },
    { [`${WRITE}.payload.class`]: "com.example.MyPayload" },
    { [`${WRITE}.payload.class`]: "OverwriteWithLatestAvroPayload", [ORDERING]: "ts" },
    { [DUPLICATES]: "none", [KEY]: "id", [`${WRITE}.operation`]: "insert" },
    { "hoodie.bloom.index.update.partition.path": false, "hoodie.index.type": "GLOBAL_BLOOM" },
    { "hoodie.combine.before.upsert": false },
    { "hoodie.write.record.merge.mode": "CUSTOM" },
    { "hoodie.payload.delete.field": "op" },
    { "hoodie.prewrite.validators": "com.example.Early" },
    { "hoodie.streamer.transformer.sql": "select 1" },
    { include: "base.properties" },
  ])("refuses %j by name", async (settings) => {
    const message = expect.stringContaining(Object.keys(settings)[0]);
    await expect(resolve({ settings })).rejects.toMatchObject({ kind: "unsupported", message });
  });

  it("refuses two spellings of one key that differ", async () => {
    const settings = { [ORDERING]: "a", "hoodie.table.ordering.fields": "b" };
    await expect(resolve({ settings })).rejects.toThrow(/one setting, but differ/);
  });

  it("names ignored keys but never their values, and passes them on to validators", async () => {
    const settings = {
      "hoodie.datasource.hive_sync.password": "hunter2",
      [`${WRITE}.hive_style_partitioning`]: "true",
      "my.token": "hunter2",
    };
    const options = await resolve({ settings });
    expect(options.settings).toEqual(settings);
    expect(options.notices).toEqual([
      `Ignored settings that only tune Hudi: hoodie.datasource.hive_sync.password, ${WRITE}.hive_style_partitioning`,
      "Ignored settings that only a plugin could read: my.token",
    ]);
  });
});

describe("validator keys", () => {
  it("builds the checks of each listed class, in the scope asked for", async () => {
    const { validators, notices } = await resolve({
      settings: {
        [LIST]: ` ${SINGLE} ,\n ${EQUALITY},SqlQueryInequalityPreCommitValidator`,
        [QUERIES]: `${COUNT}\n where a is null#0;\n${COUNT}#1`,
        [`${LIST}.equality.sql.queries`]: COUNT,
        [`${LIST}.inequality.sql.queries`]: COUNT,
        "lakegate.validators.scope": "partitions",
      },
    });
    expect(validators.map((check) => check.expect.kind)).toEqual(["value", "value", "unchanged", "changed"]);
    expect(validators.map((check) => check.scope)).toEqual(Array(4).fill("partitions"));
    expect(notices).toEqual([]);
  });

  it("names the class and the key that it lacks", async () => {
    const settings = { [LIST]: EQUALITY, [QUERIES]: `${COUNT}#0` };
    await expect(resolve({ settings })).rejects.toThrow(
      `lists SqlQueryEqualityPreCommitValidator, but ${LIST}.equality.sql.queries is not set.`,
    );
  });

  it("refuses queries whose class is not listed, and a class that nothing provides", async () => {
    await expect(resolve({ settings: { [QUERIES]: `${COUNT}#0` } })).rejects.toThrow(`add ${SINGLE} to ${LIST}`);
    await expect(resolve({ settings: { [LIST]: "com.example.Gone" } })).rejects.toThrow(
      /Gone, which no plugin exports/,
    );
  });

  it.each([
    ["hoodie.precomit.validators", LIST],
    ["hoodie.precommit.validator", LIST],
    ["Hoodie.PreCommit.Validators", LIST],
    ["precommit.validators", LIST],
    [`${LIST}.single.result.sql.queries`, QUERIES],
    [`${LIST}.single.value.sql.query`, QUERIES],
    [`${KEY}s`, KEY],
    ["lakegate.scope", undefined],
  ])("refuses the misspelt key %s", async (key, meant = "") => {
    await expect(resolve({ settings: { [key]: "x" } })).rejects.toThrow(`no setting ${key}. The nearest is ${meant}`);
  });

  it("points out a backslash that Spark SQL drops", async () => {
    const noticesFor = async (literal) =>
      (await resolve({ settings: { [LIST]: SINGLE, [QUERIES]: `${COUNT} where a rlike ${literal}#0` } })).notices;
    expect(await noticesFor(String.raw`'\d+'`)).toEqual([expect.stringContaining(String.raw`reads \d in a string`)]);
    expect(await noticesFor(String.raw`'\\d+'`)).toEqual([]);
    expect(await noticesFor(String.raw`r'\d+'`)).toEqual([]);
  });
});
