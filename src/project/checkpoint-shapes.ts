/** Checkpoints as GX 0.18 and 1.x write them. A key that would change the rows or the verdict is never passed over. */

import { z } from "zod";

const name = z.union([z.string().min(1), z.number().transform(String)]);
const record = z.record(z.string(), z.unknown());
const ignored = (...keys: string[]): object => Object.fromEntries(keys.map((key) => [key, z.unknown().optional()]));
const mustBeEmpty = (remedy: string) =>
  z
    .unknown()
    .refine((given) => Object.keys(typeof given === "object" ? (given ?? {}) : [given]).length === 0, {
      error: `This is not supported. ${remedy}`,
    })
    .optional();

const index = z
  .union([z.number(), z.string()])
  .transform((given) => Number(/^\[?(-?\d+)\]?$/.exec(String(given))?.[1]))
  .refine(Number.isInteger, { error: "Give one index, such as -1 for the latest batch" });

const batchRequest = z.strictObject({
  ...ignored("data_connector_name", "batch_identifiers"),
  datasource_name: name.nullish(),
  data_asset_name: name.nullish(),
  data_connector_query: z.strictObject({ index: index.nullish(), batch_filter_parameters: record.nullish() }).nullish(),
  options: record.nullish(),
  batch_slice: index.nullish(),
  runtime_parameters: z.strictObject({ path: z.string().optional(), query: z.string().optional() }).nullish(),
  batch_spec_passthrough: mustBeEmpty("Say how files are read under the asset's `reader` in lakegate.yml"),
  limit: mustBeEmpty("Choose a batch by its index"),
});

const action = z.strictObject({
  name: name.nullish(),
  action: z.looseObject({ class_name: z.string() }).nullable(),
});

/** What a validation sets, and the checkpoint may set for all of them. */
const settings = {
  ...ignored("expectation_suite_ge_cloud_id", "id", "include_rendered_content"),
  name: name.nullish(),
  expectation_suite_name: name.nullish(),
  batch_request: batchRequest.nullish(),
  action_list: z.array(action).nullish(),
  evaluation_parameters: record.nullish(),
  runtime_configuration: z
    .strictObject({ ...ignored("catch_exceptions"), result_format: z.unknown().optional() })
    .nullish(),
};

export const oldCheckpoint = z.strictObject({
  ...settings,
  ...ignored("config_version", "module_name", "ge_cloud_id", "default_validation_id"),
  class_name: z.enum(["Checkpoint", "SimpleCheckpoint"]).nullish(),
  template_name: name.nullish(),
  run_name_template: name.nullish(),
  validations: z.array(z.strictObject(settings)).nullish(),
  profilers: mustBeEmpty("Use `lakegate profile`"),
  site_names: z.unknown().optional(),
  slack_webhook: z.string().nullish(),
  notify_on: z.string().nullish(),
  notify_with: z.unknown().optional(),
});

const reference = z.looseObject({ name });

export const newCheckpoint = z.strictObject({
  ...ignored("id"),
  name,
  result_format: z.unknown().optional(),
  validation_definitions: z.array(reference),
  actions: z.array(z.looseObject({ type: z.string(), name: name.nullish() })).nullish(),
});

export const validationDefinition = z.looseObject({
  suite: reference,
  data: z.looseObject({ datasource: reference, asset: reference }),
});

export type OldCheckpoint = z.infer<typeof oldCheckpoint>;
export type OldValidation = NonNullable<OldCheckpoint["validations"]>[number];
export type NewCheckpoint = z.infer<typeof newCheckpoint>;
