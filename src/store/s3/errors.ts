import type { S3ServiceException } from "@aws-sdk/client-s3";
import { type ErrorKind, LakegateError, messageOf } from "../../errors.ts";

export function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException> | undefined)?.$metadata?.httpStatusCode;
}

/**
 * Words an SDK error as "Could not <action>". The error itself is not kept as the cause: S3 echoes the access key and
 * the signed headers, session token and encryption key among them, in fields that a logger would print.
 */
export function translateError(error: unknown, action: string): LakegateError {
  if (error instanceof LakegateError) return error;
  const name = error instanceof Error ? error.name : "Error";
  const status = statusOf(error);
  const reason = `${name === "Error" ? "" : `${name}: `}${messageOf(error).replace(/\.$/, "")}`;
  const [kind, remedy] = diagnose(name, status);
  const requestId = (error as Partial<S3ServiceException> | undefined)?.$metadata?.requestId;
  return new LakegateError(kind, `Could not ${action}: ${reason}. ${remedy}`, { cause: { name, status, requestId } });
}

function diagnose(name: string, status: number | undefined): [ErrorKind, string] {
  if (name === "NoSuchBucket") return ["not-found", "Create the bucket, or check its name and the endpoint."];
  if (name === "CredentialsProviderError") {
    return ["system", "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."];
  }
  if (status === 401 || status === 403) return ["system", "Check the credentials, and the policy in docs/s3.md."];
  if (status === 501) return ["unsupported", "This store lacks a part of S3 that Lakegate needs: see docs/s3.md."];
  if (status !== undefined && status >= 500) return ["system", "Try again later."];
  return ["system", "Check the network, the endpoint, AWS_REGION and the encryption settings."];
}
