// Compiled and never run. The compiler fails on an expected error that does not occur.

import { Dataset, type Row, Table, withExpectations } from "lakegate";
import { stream, tableSource } from "lakegate/stream";

interface Person {
  id: bigint;
  name: string;
  age: number | null;
  home: { city: string } | null;
}

const people = await Table.create<Person>("people", { key: ["id", "home.city"], ordering: "age", sensitive: "name" });
const stored: Person[] = await (await people.snapshot()).filter("age > 1").toArray();
await people.upsert(stored);
await people.insert([{ id: 1, name: "Ada" }]);
await people.upsert([{ id: 1n, _hoodie_is_deleted: true }]);
await people.upsert([{ id: 1, age: 3 }], { partial: ["age"] });
await people.overwrite(await people.snapshot());
await people.upsert(await Dataset.open("people.csv"));
await people.delete([{ id: 1 }]);
await people.delete("age > 1");
await people.alter({ rename: { name: "title" }, drop: ["age"], add: "phone string" });
await stream(people, tableSource(people));
withExpectations(people, () => stored);
(await Dataset.from(stored)).sql("select * from people", { views: { people: await people.snapshot() } });

// @ts-expect-error: no such key column
await Table.open<Person>("people", { key: "di" });
// @ts-expect-error: no such partition column
await Table.openOrCreate<Person>("people", { partitionBy: ["name", "region"] });
// @ts-expect-error: a column that cannot be null is missing
await people.insert([{ id: 1 }]);
// @ts-expect-error: and without `partial`, an upsert needs it too
await people.upsert([{ id: 1 }]);
// @ts-expect-error: a misspelt column
await people.upsert([{ id: 1, name: "Ada", aeg: 3 }]);
// @ts-expect-error: a value of the wrong type
await people.overwrite([{ id: 1, name: 7 }]);
// @ts-expect-error: a null where none can be
await people.write([{ id: 1, name: null }]);
// @ts-expect-error: no such column to update
await people.upsert([{ id: 1, name: "Ada" }], { partial: ["aeg"] });
// @ts-expect-error: a misspelt key
await people.delete([{ di: 1 }]);
// @ts-expect-error: a key of the wrong type
await people.purge([{ id: "1" }]);
// @ts-expect-error: no such column to stage
await people.stage("insert", [{ id: 1, nmae: "Ada" }]);
// @ts-expect-error: no such column to mask
await people.setContract({ sensitive: ["email"] });
// @ts-expect-error: no such column to rename
await people.alter({ rename: { nmae: "title" } });
// @ts-expect-error: no such column to read
(await (await people.snapshot()).toArray())[0]?.email;

// Without a row type any name and any object will do, and the options do not become one.
const untyped = await Table.create("any", { key: "id" });
await untyped.upsert([{ other: 1 }, ...stored], { partial: ["whatever"] });
await untyped.alter({ drop: "anything" });
export const rows: Row[] = await (await untyped.snapshot()).toArray();
export const tables: Table[] = [untyped, people];
