/** The client nests its errors, and names the broker's by their protocol ids. */

import { LakegateError, messageOf } from "../../errors.ts";

interface ClientError extends Error {
  readonly code?: string;
  readonly apiId?: string;
  readonly errors?: readonly unknown[];
}

function causesOf(error: unknown): ClientError[] {
  if (!(error instanceof Error)) return [];
  const { errors = [], cause } = error as ClientError;
  return [error, ...[...errors, cause].flatMap(causesOf)];
}

export function isOutOfRange(error: unknown): boolean {
  return causesOf(error).some(({ apiId }) => apiId === "OFFSET_OUT_OF_RANGE");
}

/** The error to stop with, if trying again cannot help. */
export function lastingFailure(error: unknown, topic: string): LakegateError | undefined {
  if (error instanceof LakegateError) return error;
  const causes = causesOf(error);
  const has = (pattern: RegExp): boolean => causes.some(({ code, apiId }) => pattern.test(`${code} ${apiId}`));
  const failure = (kind: LakegateError["kind"], message: string): LakegateError =>
    new LakegateError(kind, message, { cause: error });
  if (has(/AUTHENTICATION|SASL/)) {
    return failure("invalid", "Kafka refused the sign-in. Check the SASL mechanism and the credentials.");
  }
  if (has(/AUTHORIZATION/)) {
    return failure("invalid", `Kafka does not let this user read the topic ${topic}. Grant Read and Describe on it.`);
  }
  if (has(/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/)) {
    return failure(
      "invalid",
      `TLS to Kafka failed: ${reasonOf(error)}. Give the authority's certificate (--kafka-ca).`,
    );
  }
  if (has(/UNSUPPORTED_COMPRESSION/)) {
    return failure("unsupported", `Cannot read ${topic}: ${reasonOf(error)}. Use Node 22.15 or later.`);
  }
  if (has(/UNSUPPORTED/))
    return failure("unsupported", `Cannot read ${topic}: ${reasonOf(error)}. It needs Kafka 3.1 or later.`);
  // The client keeps no code for this one.
  if (causes.some(({ message }) => message.startsWith("Unknown topic"))) {
    return failure("not-found", `Kafka has no topic ${topic}. Check its name, or create it.`);
  }
  return undefined;
}

export function unreachable(error: unknown, brokers: readonly string[]): LakegateError {
  const message = `Cannot read from Kafka at ${brokers.join(", ")}: ${reasonOf(error)}. Check the address, and whether it needs TLS or SASL.`;
  return new LakegateError("system", message, { cause: error });
}

function reasonOf(error: unknown): string {
  return messageOf(causesOf(error).at(-1) ?? error).replace(/\.$/, "");
}
