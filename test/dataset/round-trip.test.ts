import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tableFromIPC, tableToIPC } from "apache-arrow";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { datasetFrom, openDataset } from "../../src/dataset/open.ts";
import { dateAt } from "../../src/engine/timestamp.ts";
import { field } from "../../src/schema/types.ts";

const folder = mkdtempSync(join(tmpdir(), "lakegate-round-trip-"));
afterAll(() => rmSync(folder, { recursive: true }));

const signed = (bits) => fc.bigInt({ min: -(2n ** (bits - 1n)), max: 2n ** (bits - 1n) - 1n });
const instants = fc
  .tuple(
    fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true }),
    fc.oneof(fc.constant(0), fc.nat(999)),
  )
  .map(([date, microseconds]) => dateAt(date.getTime(), microseconds));
const awkward = fc.constantFrom("", " ", "null", "=1+1", '"', "a,b", "\r\n", "\\", "\ufeff", "0123", "#", "\t", "\0");

const PRIMITIVES = {
  boolean: fc.boolean(),
  byte: signed(8n).map(Number),
  short: signed(16n).map(Number),
  integer: signed(32n).map(Number),
  long: signed(64n),
  float: fc.float(),
  double: fc.double(),
  string: fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 20, size: "max" })),
  binary: fc.uint8Array({ maxLength: 20, size: "max" }),
  date: instants.map((date) => date.toISOString().slice(0, 10)),
  timestamp: instants,
  timestamp_ntz: instants.map((date) => date.toISOString().replace(/(\.000)?Z/, "")),
};

const scalarTypes = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom(...Object.keys(PRIMITIVES)).map((kind) => ({ kind })) },
  fc
    .tuple(fc.integer({ min: 1, max: 38 }), fc.nat(38))
    .map(([precision, scale]) => ({ kind: "decimal", precision, scale: scale % (precision + 1) })),
);

function schemas(depth) {
  const names = fc.constantFrom("id", "Name", "rowid", "a b", 'q"t', "x.y", "größe", "select", "key");
  return fc
    .uniqueArray(fc.tuple(names, types(depth)), { minLength: 1, maxLength: 4, selector: ([name]) => name })
    .map((columns) => columns.map(([name, type]) => field(name, type)));
}

function types(depth) {
  if (depth === 0) return scalarTypes;
  const keys = scalarTypes.filter(({ kind }) => kind !== "float" && kind !== "double");
  return fc.oneof(
    { weight: 4, arbitrary: scalarTypes },
    types(depth - 1).map((element) => ({ kind: "array", element, containsNull: true })),
    fc.tuple(keys, types(depth - 1)).map(([key, value]) => ({ kind: "map", key, value, valueContainsNull: true })),
    schemas(depth - 1).map((fields) => ({ kind: "struct", fields })),
  );
}

function values(type) {
  const orNull = (inner) => fc.option(values(inner));
  switch (type.kind) {
    case "decimal": {
      const limit = 10n ** BigInt(type.precision) - 1n;
      const unit = 10n ** BigInt(type.scale);
      return fc.bigInt({ min: -limit, max: limit }).map((unscaled) => {
        const size = unscaled < 0n ? -unscaled : unscaled;
        const fraction = type.scale > 0 ? `.${String(unit + (size % unit)).slice(1)}` : "";
        return `${unscaled < 0n ? "-" : ""}${size / unit}${fraction}`;
      });
    }
    case "array":
      return fc.array(orNull(type.element), { maxLength: 3 });
    case "map":
      return fc
        .uniqueArray(fc.tuple(values(type.key), orNull(type.value)), { maxLength: 3, selector: ([key]) => String(key) })
        .map((entries) => new Map(entries));
    case "struct":
      return fc.record(Object.fromEntries(type.fields.map((member) => [member.name, orNull(member.type)])), {
        noNullPrototype: true,
      });
    default:
      return PRIMITIVES[type.kind];
  }
}

const tables = schemas(2).chain((schema) =>
  fc.record({
    schema: fc.constant(schema),
    rows: fc.array(values({ kind: "struct", fields: schema }), { minLength: 1 }),
  }),
);

/** Equality of Dates ignores microseconds, and equality of Maps their order. */
function exact(value) {
  if (value instanceof Date) return { instant: value.toISOString() };
  if (value instanceof Map) return { entries: exact([...value]) };
  if (Array.isArray(value)) return value.map(exact);
  if (value === null || typeof value !== "object" || value instanceof Uint8Array) return value;
  return Object.entries(value).map(exact);
}

function holds(trip, comesBack = (_row) => true) {
  const property = fc.asyncProperty(tables, async ({ schema, rows }) => {
    const returned = await trip(await datasetFrom(rows, { schema }), schema);
    expect(exact(await returned.toArray())).toStrictEqual(exact(rows.filter(comesBack)));
  });
  return fc.assert(property, { seed: 20_270_104, numRuns: Number(process.env.PROPERTY_RUNS ?? 30) });
}

describe("random schemas and values come back exactly", () => {
  it("through objects", () => holds(async (dataset, schema) => datasetFrom(await dataset.toArray(), { schema })));

  it("through Arrow's wire format, in two slices", () =>
    holds(async (dataset) => {
      const table = tableFromIPC(tableToIPC(await dataset.toArrow()));
      const middle = table.numRows >> 1;
      return datasetFrom([table.slice(0, middle), table.slice(middle)]);
    }));

  const throughFile = (format) => async (dataset, schema) => {
    const path = join(folder, `rows.${format}`);
    await dataset.toFile(path, { rawText: true });
    return openDataset(path, format === "parquet" ? {} : { schema });
  };

  it.each(["parquet", "json", "jsonl"])("through a %s file", (format) => holds(throughFile(format)));

  it.each(["csv", "tsv"])("through a %s file, but for rows of only NULLs, which are read as blank lines", (format) =>
    holds(throughFile(format), (row) => Object.values(row).some((value) => value !== null)),
  );
});
