/** How a table on S3 is encrypted. Credentials, region and endpoint come from the AWS SDK's usual settings. */

import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { messageOf } from "../errors.ts";
import type { S3Encryption, S3Options } from "../store/s3/options.ts";
import { usageError } from "./flags.ts";

export interface StoreFlags {
  readonly sse?: "s3" | "kms";
  readonly sseKmsKeyId?: string;
  readonly sseCKeyFile?: string;
}

export function addStoreFlags(command: Command): void {
  command
    .optionsGroup("Encryption on S3:")
    .addOption(new Option("--sse <keys>", "who keeps the keys (default: as the bucket says)").choices(["s3", "kms"]))
    .option("--sse-kms-key-id <id>", "the KMS key; implies --sse kms")
    .addOption(
      new Option("--sse-c-key-file <file>", "a file of 32 bytes: a key of your own").conflicts(["sse", "sseKmsKeyId"]),
    );
}

export function s3Options(flags: StoreFlags): S3Options {
  return { encryption: encryptionOf(flags) };
}

function encryptionOf({ sse, sseKmsKeyId: keyId, sseCKeyFile }: StoreFlags): S3Encryption | undefined {
  if (sse === "s3" && keyId !== undefined) throw usageError("--sse-kms-key-id goes with --sse kms, not --sse s3.");
  if (sse === "s3") return { type: "sse-s3" };
  if (sse === "kms" || keyId !== undefined) return { type: "sse-kms", keyId };
  if (sseCKeyFile === undefined) return undefined;
  try {
    return { type: "sse-c", key: readFileSync(sseCKeyFile) };
  } catch (error) {
    throw usageError(`Cannot read --sse-c-key-file: ${messageOf(error)}.`);
  }
}
