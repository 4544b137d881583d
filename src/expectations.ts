/** `lakegate/expectations`: Great Expectations suites on any data, as a gate, or written interactively. */

export { type GateOptions, suite } from "../validators/expectations/gate.ts";
export type { ExpectationJson, Severity, SuiteJson } from "../validators/expectations/model.ts";
export { type CustomExpectation, registerExpectation } from "../validators/expectations/registry.ts";
export { Batch, type BatchOptions, type SavedSuite, type SuiteOptions } from "./expectations/batch.ts";
export { loadSuite, saveSuite } from "./expectations/file.ts";
export { formatResult } from "./expectations/format.ts";
export type { ExpectationResult, ResultFormat, SuiteResult } from "./expectations/result.ts";
export { type RunOptions, runSuite, unexpectedRows } from "./expectations/run.ts";
export type { ColumnProfile } from "./profile/describe.ts";
export { type Profile, type ProfileOptions, profile } from "./profile/profile.ts";
export type { CheckpointOptions, CheckpointOutcome } from "./project/checkpoint.ts";
export { type AssetName, type BatchRequest, Project } from "./project/project.ts";
