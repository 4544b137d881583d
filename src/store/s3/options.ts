import type { S3Client } from "@aws-sdk/client-s3";

/** How to reach `s3://` tables. What is not given comes from the AWS SDK's usual settings. */
export interface S3Options {
  /** Used as it is, with its own credentials, region, endpoint, time-outs and retries. */
  readonly client?: S3Client | undefined;
  readonly region?: string | undefined;
  /** The URL of an S3-compatible store. */
  readonly endpoint?: string | undefined;
  /** Put the bucket in the URL's path, not its host name. The default is true when an endpoint is set. */
  readonly forcePathStyle?: boolean | undefined;
  /** Milliseconds of silence after which a request fails and is tried again. The default is 30,000. */
  readonly timeout?: number | undefined;
  /** The default is the bucket's own setting. */
  readonly encryption?: S3Encryption | undefined;
  readonly cache?: CacheOptions | undefined;
}

export type S3Encryption =
  | { readonly type: "sse-s3" }
  | { readonly type: "sse-kms"; readonly keyId?: string | undefined; readonly bucketKey?: boolean | undefined }
  /** A 32-byte key of your own, which every reader of the table needs too. */
  | { readonly type: "sse-c"; readonly key: Uint8Array };

export interface CacheOptions {
  /** Where the private folder for cached and staged files is made. The default is the system's temporary folder. */
  readonly folder?: string | undefined;
  /** The default is 2 GiB. Files in use are kept on top of this. */
  readonly maxBytes?: number | undefined;
}
