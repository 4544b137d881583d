/** Writes a suite about Dickens's novels, saves it and makes it a table's gate: `npx tsx novels.ts <folder>`. */

import { join } from "node:path";
import { Dataset, Table, ValidationFailedError } from "lakegate";
import { Batch, loadSuite, suite } from "lakegate/expectations";

const [folder = "."] = process.argv.slice(2);
const novels = await Dataset.open(join(import.meta.dirname, "novels.csv"));
const batch = new Batch(novels, { suite: "dickens" });

// The year is that of the first instalment.
console.log(await batch.expectColumnValuesToBeBetween({ column: "year", min_value: 1836, max_value: 1870 }));
console.log(await batch.expectColumnValuesToBeUnique({ column: "title" }));
// This fails and lists the long titles. The wider bound then takes its place.
console.log(await batch.expectColumnValueLengthsToBeBetween({ column: "title", max_value: 20 }));
console.log(await batch.expectColumnValueLengthsToBeBetween({ column: "title", max_value: 30 }));

const file = join(folder, "dickens.json");
console.log(await batch.saveSuite(file));

const table = await Table.create(join(folder, "novels"), { validators: [suite(await loadSuite(file))] });
console.log(`The novels are ${(await table.insert(novels)).outcome}.`);
try {
  await table.insert([{ title: "Middlemarch", year: 1871 }]);
} catch (error) {
  if (!(error instanceof ValidationFailedError)) throw error;
  console.log(error.message);
} finally {
  await table.close();
}
