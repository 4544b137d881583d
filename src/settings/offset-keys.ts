/** Hudi's Kafka offset validator, which only a stream from Kafka can run. */

import { LakegateError } from "../errors.ts";
import { lastPart, type Settings, VALIDATORS_KEY } from "./settings.ts";

export const POLICY_KEY = `${VALIDATORS_KEY}.failure.policy`;
export const TOLERANCE_KEY = `${VALIDATORS_KEY}.streaming.offset.tolerance.percentage`;

export interface OffsetTolerance {
  readonly percent: number;
  readonly onlyWarns: boolean;
}

export function isOffsetValidator(name: string): boolean {
  return /^(Spark|Flink)KafkaOffsetValidator$/.test(lastPart(name));
}

export function onlyWarns(settings: Settings): boolean {
  return settings.choice(POLICY_KEY, { FAIL: false, WARN_LOG: true })?.value ?? false;
}

/** Undefined unless the validator is listed. */
export function offsetTolerance(settings: Settings): OffsetTolerance | undefined {
  const given = settings.text(TOLERANCE_KEY)?.value;
  if (!settings.list(VALIDATORS_KEY)?.value.some(isOffsetValidator)) {
    if (given === undefined) return undefined;
    throw new LakegateError(
      "invalid",
      `${TOLERANCE_KEY} would never apply: add SparkKafkaOffsetValidator to ${VALIDATORS_KEY}.`,
    );
  }
  const percent = Number(given ?? 0);
  if (!(percent >= 0)) throw new LakegateError("invalid", `${TOLERANCE_KEY} must be a number from 0 up, such as 2.5.`);
  return { percent, onlyWarns: onlyWarns(settings) };
}
