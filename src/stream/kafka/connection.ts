/** Apart from the client's types, so that the package's own compile where that optional client is not installed. */

import type { ConnectionOptions } from "node:tls";

export interface KafkaConnection {
  /** Each as `host:port`. */
  readonly brokers: readonly string[];
  /** `true`, or Node's TLS options, such as `ca`, `cert` and `key`. */
  readonly tls?: boolean | ConnectionOptions | undefined;
  readonly sasl?: KafkaSasl | undefined;
}

export type KafkaSasl =
  | {
      readonly mechanism: "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512";
      readonly username: string;
      readonly password: string;
    }
  | { readonly mechanism: "OAUTHBEARER"; readonly token: string | (() => string | Promise<string>) };
