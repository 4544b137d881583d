import { describe, expect, it } from "vitest";
import { fieldId, mappingMode, nestedFieldId, physicalName } from "../../src/delta/column-mapping.ts";
import { changeTable, shapeActions } from "../../src/delta/metadata.ts";
import { assertReadable, assertWritable, constraintsOf, isGuarded } from "../../src/delta/protocol.ts";
import { encodeSchema } from "../../src/delta/schema-json.ts";
import { shapeOf } from "../../src/delta/snapshot.ts";
import { field } from "../../src/schema/types.ts";
import { newTable } from "./log-fixtures.ts";

const id = field("id", "long");
const listOf = (element) => ({ kind: "array", element, containsNull: true });
const structOf = (...fields) => ({ kind: "struct", fields });
const summary = ({ protocol }) => Object.values(protocol).join(" ");

function foreignTable(protocol, schema = [id], configuration = {}) {
  const metadata = { ...newTable().metadata, schemaString: encodeSchema(schema), configuration };
  return shapeOf({ minReaderVersion: 1, ...protocol }, metadata);
}

describe("a new table's protocol", () => {
  it.each([
    [{}, "1 2"],
    [{ schema: [{ ...id, nullable: false }] }, "1 2"],
    [{ configuration: { "delta.constraints.positive": "id > 0" } }, "1 3"],
    [{ schema: [field("first name", "string")] }, "2 5"],
    [{ guarded: true }, "1 7 lakegate"],
    [{ guarded: true, schema: [field("s", structOf({ ...id, nullable: false }))] }, "1 7 invariants,lakegate"],
    [{ guarded: true, schema: [field("a=b", "string")] }, "2 7 columnMapping,lakegate"],
    [{ deletionVectors: true }, "3 7 deletionVectors deletionVectors"],
    [{ schema: [field("at", listOf({ kind: "timestamp_ntz" }))] }, "3 7 timestampNtz timestampNtz"],
  ])("is the lowest that %j needs", (options, expected) => {
    expect(summary(newTable(options))).toBe(expected);
  });

  it.each([
    [{ schema: [id, field("ID", "string")] }, "Two columns are named ID"],
    [{ schema: [field("s", listOf(structOf(id, id)))] }, "Two columns are named s.element.id"],
    [{ schema: [field("s", structOf())] }, "no fields"],
    [{ schema: [field("", "long")] }, "cannot be a column's name"],
    [{ schema: [field("d", { kind: "decimal", precision: 39, scale: 0 })] }, "1 to 38 digits"],
    [{ partitionColumns: ["day"] }, "not a top-level column"],
    [{ partitionColumns: ["id", "ID"] }, "listed twice"],
    [{ partitionColumns: ["id", "region"] }, "all of its columns"],
    [{ schema: [id, field("b", "binary")], partitionColumns: ["b"] }, "of type binary"],
  ])("refuses %j", (options, message) => {
    expect(() => newTable(options)).toThrow(message);
  });
});

describe("changing a table", () => {
  it("gives back the same shape, and no actions, when nothing changes", () => {
    const table = newTable({ guarded: true });
    expect(changeTable(table, { schema: [id, field("region", "string")], guarded: true })).toBe(table);
    expect(shapeActions(table, table)).toEqual([]);
  });

  it("sets and removes properties without touching an adopted table's protocol or schema", () => {
    const table = foreignTable({ minWriterVersion: 1 }, [{ ...id, nullable: false }], { a: "1", b: "2" });
    const changed = changeTable(table, { configuration: { a: undefined, c: "3" } });
    expect(shapeActions(table, changed)).toEqual([
      { metaData: { ...table.metadata, configuration: { b: "2", c: "3" } } },
    ]);
  });

  it("lists what the old version implied when it guards, and goes back when it lifts the guard", () => {
    const guarded = changeTable(foreignTable({ minWriterVersion: 3 }), { guarded: true });
    expect(summary(guarded)).toBe("1 7 appendOnly,invariants,checkConstraints,lakegate");
    expect(isGuarded(guarded)).toBe(true);
    expect(summary(changeTable(guarded, { guarded: false }))).toBe("1 3");
    const keyed = newTable({ guarded: true, deletionVectors: true });
    expect(summary(changeTable(keyed, { guarded: false }))).toBe("3 7 deletionVectors deletionVectors");
  });

  it("numbers every field once, and never reuses a number", () => {
    const tags = field("tags", listOf(structOf(field("name", "string"))));
    const table = newTable({ schema: [id, tags] });
    const stored = table.schema[1];
    expect([fieldId(stored, table), nestedFieldId(stored, ["element"])]).toEqual([2, 3]);
    expect(fieldId(stored.type.element.fields[0], table)).toBe(4);

    const dropped = changeTable(table, { schema: [id] });
    const again = changeTable(dropped, { schema: [stored, id] });
    expect(again.schema.map((column) => fieldId(column, again))).toEqual([5, 1]);
    expect(again.schema.map((column) => physicalName(column, again))).toEqual(["col-t-5", "id"]);
  });

  it.each([
    ["our", newTable({ schema: [id] })],
    ["another writer's", foreignTable({ minWriterVersion: 2 })],
  ])("turns on column mapping in %s table so that old files still read", (_, table) => {
    const changed = changeTable(table, { schema: [...table.schema, field("first name", "string")] });
    expect([mappingMode(changed), summary(changed)]).toEqual(["name", "2 5"]);
    expect(changed.schema.map((column) => physicalName(column, changed))).toEqual(["id", "col-t-2"]);
    expect(changed.schema.map((column) => fieldId(column, changed))).toEqual([1, 2]);
    expect(changed.metadata.configuration["delta.columnMapping.maxColumnId"]).toBe("2");
  });

  it("does not take on the column mapping of the table that a schema came from", () => {
    const source = newTable({ schema: [field("a b", "string"), id] });
    expect(newTable({ schema: [source.schema[1]] }).schema[0].metadata).toEqual({ "lakegate.fieldId": 1 });
  });

  it("keeps partition columns", () => {
    expect(() => changeTable(newTable({ partitionColumns: ["REGION"] }), { schema: [id] })).toThrow("region");
  });
});

describe("other writers' protocols", () => {
  it("names what it cannot read or write", () => {
    const listed = { minWriterVersion: 7, writerFeatures: ["clustering", "appendOnly"] };
    assertReadable(foreignTable(listed));
    expect(() => assertWritable(foreignTable(listed))).toThrow("feature clustering.");
    const managed = foreignTable({ ...listed, minReaderVersion: 3, readerFeatures: ["catalogManaged"] });
    expect(() => assertReadable(managed)).toThrow("catalogManaged");
    expect(() => assertWritable(foreignTable({ minWriterVersion: 8 }))).toThrow("writer version 8");
  });

  it.each([
    ["inCommitTimestamp", {}, { "delta.enableInCommitTimestamps": "TRUE" }],
    ["allowColumnDefaults", { CURRENT_DEFAULT: "1" }, {}],
    ["identityColumns", { "delta.identity.start": 1 }, {}],
  ])("refuses %s only while it is in use", (feature, metadata, configuration) => {
    const protocol = { minWriterVersion: 7, writerFeatures: [feature] };
    assertWritable(foreignTable(protocol));
    const active = foreignTable(protocol, [{ ...id, metadata }], configuration);
    expect(() => assertWritable(active)).toThrow(feature);
  });

  it("finds constraints and invariants", () => {
    const metadata = { "delta.invariants": '{"expression":{"expression":"s.id > 3"}}' };
    const schema = [field("s", structOf({ ...id, metadata }))];
    expect(constraintsOf(foreignTable({ minWriterVersion: 3 }, schema, { "delta.constraints.c": "true" }))).toEqual([
      { name: "CHECK constraint c", predicate: "true" },
      { name: "invariant on s.id", predicate: "s.id > 3" },
    ]);
  });
});
