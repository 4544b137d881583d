/** All that a validator, ours or anyone's, may use. */

export { type ErrorKind, LakegateError } from "../errors.ts";
export type { DataType, Field, Row, Schema } from "../schema/types.ts";
export * from "./check.ts";
export type * from "./dataset.ts";
export * from "./monitor.ts";
export { blocksWrite, ValidationFailedError } from "./rejection.ts";
export type * from "./report.ts";
export { PreCommitValidator, type ValidationContext, type Validator } from "./validator.ts";
