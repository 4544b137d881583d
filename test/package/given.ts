// What the manual's fragments take for granted. Each export makes the variable of its name, in the working folder.

import { Dataset, expectOrQuarantine, PreCommitValidator, Table, type Validator } from "lakegate";
import { Batch } from "lakegate/expectations";

export const rows = () => [
  { id: 7, ts: 2, updated_at: 2, name: "Ada", age: 36, region: "eu", phone: "0123456789", email: "a@b.c" },
];

export const validators = (): Validator[] => [expectOrQuarantine("known", "id < 100")];

/** It has several versions and a held row. */
export async function table(): Promise<Table> {
  const made = await Table.create("given", { key: "id", validators: validators() });
  const [row] = rows();
  await made.upsert([row, { ...row, id: 800 }]);
  for (const id of [1, 2, 3]) await made.upsert([{ ...row, id }]);
  return made;
}

export async function location(path = "given"): Promise<string> {
  await (await Table.create(path, { schema: "id bigint", key: "id" })).close();
  return path;
}

export const log = () => console;
export const batch = async () => new Batch(await Dataset.from([{ items: 2 }]));
export const fetchPeople = () => async (_day: string) => rows();
export const fetchPage = () => async (_page: unknown, _signal: AbortSignal) => rows();
export const ordersAfter = () => (_cursor: unknown) => [{ id: 1 }];
export const socketMessages = () => ['{"id": 1}'];

export const NoMassDelete = () =>
  class extends PreCommitValidator {
    readonly name = "no-mass-delete";
    validateRecordsBeforeAndAfter() {}
  };
