import { spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, vi } from "vitest";
import { describeWith, projectRoot, tempFolder } from "./environment.ts";
import { startProxy } from "./loopback.ts";

const minioProgram = join(projectRoot, ".peers/minio/bin/minio");
const credentials = { accessKeyId: "lakegate-test", secretAccessKey: "lakegate-test-secret" };
/** The name of the server's one key, for `sse-kms`. */
export const KMS_KEY = "test-key";

/** The environment in which the AWS SDK knows this endpoint and nothing of the machine's own settings. */
export function awsEnvironment(endpoint) {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "false",
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_SESSION_TOKEN: "",
    AWS_PROFILE: "",
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
}

/**
 * A suite with a MinIO server of its own. `suite` is given `newBucket()`, for use inside a test, which resolves to
 *
 * - `location`: `s3://<a fresh bucket>/table`;
 * - `s3`: options that reach it through `proxy` (see `startProxy`), with an empty cache;
 * - `env`: the same for a child process;
 * - `client` and `bucket`, for looking at the server directly.
 */
export function describeWithMinio(name, suite) {
  describeWith(minioProgram, "run scripts/install-peers", name, () => {
    const running = {};
    beforeAll(async () => {
      Object.assign(running, await startMinio());
      for (const [variable, value] of Object.entries(awsEnvironment(running.endpoint))) vi.stubEnv(variable, value);
    });
    afterAll(() => {
      vi.unstubAllEnvs();
      return running.stop?.();
    });
    suite(() => newBucket(running.endpoint));
  });
}

async function newBucket(endpoint) {
  const client = new S3Client({ endpoint, credentials, region: "us-east-1", forcePathStyle: true });
  const bucket = `test-${randomUUID()}`;
  await client.send(new CreateBucketCommand({ Bucket: bucket }));
  const proxy = await startProxy(endpoint);
  const folder = tempFolder();
  const s3 = { endpoint: proxy.endpoint, cache: { folder } };
  const env = { ...awsEnvironment(proxy.endpoint), TMPDIR: folder };
  return { location: `s3://${bucket}/table`, s3, env, proxy, client, bucket };
}

async function startMinio() {
  const home = mkdtempSync(join(tmpdir(), "lakegate-minio-"));
  const address = `127.0.0.1:${await freePort()}`;
  const server = spawn(minioProgram, ["server", "--quiet", "--address", address, join(home, "data")], {
    stdio: ["ignore", "ignore", "inherit"],
    env: {
      HOME: home,
      PATH: process.env.PATH,
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_KMS_SECRET_KEY: `${KMS_KEY}:${randomBytes(32).toString("base64")}`,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
  });
  const exited = once(server, "exit");
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  };

  const endpoint = `http://${address}`;
  try {
    await vi.waitUntil(
      () =>
        fetch(`${endpoint}/minio/health/cluster`).then(
          ({ ok }) => ok,
          () => false,
        ),
      60_000,
    );
  } catch (error) {
    await stop();
    throw new Error("MinIO did not start.", { cause: error });
  }
  return { endpoint, stop };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
