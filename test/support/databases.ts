import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import pg from "pg";
import { afterAll, beforeAll, vi } from "vitest";
import { describeWith } from "./environment.ts";

export const PASSWORD = "s3cret/p@ss";
const REMEDY = "run scripts/install-peers";
const POSTGRES = "/usr/lib/postgresql";
const MARIADB = "/usr/sbin/mariadbd";
/** Neither server will run as root. */
const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

/** A suite with a server of its own. It is given `{ url, run(sql) }`, which works once its tests have begun. */
function describeWithServer(program, scheme, { prepare, connect }, name, suite) {
  describeWith(program, REMEDY, name, () => {
    const server = { url: "", run: (sql) => client.query(sql) };
    let folder = "";
    let child = null;
    let client = null;
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "lakegate-database-"));
      if (owner.uid) chownSync(folder, owner.uid, owner.gid);
      const options = { ...owner, cwd: folder };
      const port = await freePort();
      const flags = await prepare(folder, port, (command, args) => promisify(execFile)(command, args, options));
      child = spawn(program, flags, { ...options, stdio: "ignore" });
      server.url = `${scheme}://shop:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${scheme}`;
      client = await vi.waitFor(() => connect(server.url), { timeout: 60_000, interval: 200 });
    });
    afterAll(async () => {
      await client?.end();
      if (child?.kill(scheme === "postgres" ? "SIGQUIT" : "SIGKILL")) await once(child, "exit");
      rmSync(folder, { recursive: true, force: true });
    });
    suite(server);
  });
}

export function describeWithPostgres(name, suite) {
  const bin = join(POSTGRES, (existsSync(POSTGRES) && readdirSync(POSTGRES).at(-1)) || "15", "bin");
  const prepare = async (folder, port, run) => {
    writeFileSync(join(folder, "password"), PASSWORD);
    const account = ["--username=shop", "--pwfile=password", "--auth=scram-sha-256"];
    await run(join(bin, "initdb"), ["--no-sync", "--encoding=UTF8", "--locale=C", ...account, "data"]);
    // Defaults that would bend values, had the reader not set its own.
    const defaults = ["--TimeZone=Asia/Kolkata", "--DateStyle=SQL,DMY", "--extra_float_digits=-3"];
    return ["-D", "data", "-F", "-h", "127.0.0.1", "-p", String(port), "-k", "", ...defaults];
  };
  const connect = async (url) => {
    const client = new pg.Client(url);
    await client.connect();
    return client;
  };
  describeWithServer(join(bin, "postgres"), "postgres", { prepare, connect }, name, suite);
}

export function describeWithMariaDb(name, suite) {
  const prepare = async (folder, port, run) => {
    const storage = ["--no-defaults", `--datadir=${folder}/data`, "--innodb-log-file-size=4M"];
    await run("mariadb-install-db", [...storage, "--skip-test-db", "--skip-name-resolve"]);
    const account = `shop@'127.0.0.1' IDENTIFIED BY '${PASSWORD}'`;
    writeFileSync(join(folder, "init.sql"), `GRANT ALL ON *.* TO ${account};\n`);
    const address = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${folder}/socket`, "--skip-name-resolve"];
    return [...storage, ...address, `--init-file=${folder}/init.sql`, "--default-time-zone=+05:30"];
  };
  const connect = (uri) => mysql.createConnection({ uri, multipleStatements: true });
  describeWithServer(MARIADB, "mysql", { prepare, connect }, name, suite);
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
