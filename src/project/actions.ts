/** What a checkpoint does with its results. Every action but a notification is in ACTIONS, under its 0.18 class and any 1.x type. */

import type { Kwargs } from "../../validators/expectations/model.ts";
import { LakegateError } from "../errors.ts";
import type { SuiteResult } from "../expectations/result.ts";
import { NOTIFICATIONS, notificationFor } from "./notifications.ts";
import { type Run, storeParameters, storeResult } from "./stores.ts";

export interface ActionConfig {
  readonly name: string;
  readonly type: string;
  /** As written, so any `${NAME}` is still to be filled in. They may hold secrets, and are never stored. */
  readonly settings: Kwargs;
}

/** The key is `<suite>/<run name>/<run time>/<batch>`, and is the result's path in the store too. */
export type KeyedResults = ReadonlyMap<string, SuiteResult>;

/** A 0.18 checkpoint gives it each result in turn, and a 1.x one all at once. What it returns goes in the outcome. */
type Action = (run: Run, results: KeyedResults, settings: Kwargs) => Promise<Kwargs>;

export const STORE_RESULT: ActionConfig = {
  name: "store_validation_result",
  type: "StoreValidationResultAction",
  settings: {},
};
export const STORE_PARAMETERS: ActionConfig = {
  name: "store_evaluation_params",
  type: "StoreEvaluationParametersAction",
  settings: {},
};

const updateDataDocs: Action = async (run, results, { samples = true }) => {
  if (typeof samples !== "boolean") throw new LakegateError("invalid", "samples must be true or false.");
  return { paths: [await (await import("../html/data-docs.ts")).writeDataDocs(run.folder, results, samples)] };
};

const ACTIONS = new Map<string, Action>(
  Object.entries({
    async StoreValidationResultAction(run, results) {
      return { paths: await Promise.all(Array.from(results, ([key, result]) => storeResult(run, key, result))) };
    },
    async StoreEvaluationParametersAction(run, results) {
      for (const result of results.values()) await storeParameters(run, result);
      return {};
    },
    UpdateDataDocsAction: updateDataDocs,
    update_data_docs: updateDataDocs,
    NoOpAction: async () => ({}),
  } satisfies Record<string, Action>),
);

export function actionFor(config: ActionConfig): Action {
  const { name, type } = config;
  const action = ACTIONS.get(type) ?? notificationFor(config);
  if (action) return action;
  throw new LakegateError(
    "unsupported",
    `The action ${type} ("${name}") is not supported. Remove it from the checkpoint. The actions are ${[...ACTIONS.keys(), ...NOTIFICATIONS].join(", ")}.`,
  );
}
