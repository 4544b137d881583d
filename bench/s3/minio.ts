import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readdirSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { awsEnvironment } from "../../test/support/minio.ts";
import { ROOT } from "../processes.ts";

export { awsEnvironment };

const BUCKET = "bench";
const START_LIMIT_MS = 60_000;

export async function startMinio(home: string): Promise<{ endpoint: string; stop: () => Promise<unknown> }> {
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = awsEnvironment(endpoint);
  const server = spawn(join(ROOT, ".peers/minio/bin/minio"), ["server", "--quiet", "--address", address, "data"], {
    cwd: home,
    stdio: "ignore",
    env: {
      HOME: home,
      PATH: process.env.PATH,
      MINIO_ROOT_USER: AWS_ACCESS_KEY_ID,
      MINIO_ROOT_PASSWORD: AWS_SECRET_ACCESS_KEY,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
  });
  const exited = once(server, "exit");
  const stop = (): Promise<unknown> => {
    server.kill("SIGKILL");
    return exited;
  };
  process.once("exit", stop);

  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await fetch(`${endpoint}/minio/health/cluster`).catch(() => undefined))?.ok) {
    if (Date.now() > deadline) {
      await stop();
      throw new Error("MinIO did not start.");
    }
    await sleep(100);
  }
  return { endpoint, stop };
}

/** Copies a local table, which is quicker than loading it again. Resolves to its location. */
export async function uploadTable(endpoint: string, folder: string): Promise<string> {
  Object.assign(process.env, awsEnvironment(endpoint));
  const client = new S3Client({ forcePathStyle: true });
  await client.send(new CreateBucketCommand({ Bucket: BUCKET }));
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (!statSync(path).isFile()) continue;
    await new Upload({ client, params: { Bucket: BUCKET, Key: `table/${name}`, Body: createReadStream(path) } }).done();
  }
  client.destroy();
  return `s3://${BUCKET}/table`;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
