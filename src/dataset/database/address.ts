/** Tells a database from a file or table, and names one without its password. Loads nothing heavy. */

import { statSync } from "node:fs";

export type DatabaseKind = "postgres" | "mysql" | "sqlite";

/** `+driver` is how SQLAlchemy's connection strings, and so Great Expectations', name a Python package. */
const SCHEME = /^(?:(postgres|postgresql|mysql|mariadb)(?:\+\w+)?:\/\/|(sqlite)(?:\+\w+)?:)/i;
const SQLITE_FILE = /\.(sqlite3?|db)$/i;

export function databaseKind(location: string): DatabaseKind | undefined {
  const [, server, file] = SCHEME.exec(location) ?? [];
  if (server) return /^p/i.test(server) ? "postgres" : "mysql";
  if (file) return "sqlite";
  if (!SQLITE_FILE.test(location) || location.includes("://")) return undefined;
  // Hive names its folders of tables `sales.db`.
  return statSync(location, { throwIfNoEntry: false })?.isDirectory() ? undefined : "sqlite";
}

/** As in SQLAlchemy, `sqlite:///a.db` is a relative path and `sqlite:////a.db` an absolute one. */
export function sqlitePath(location: string): string {
  return location.replace(/^sqlite(\+\w+)?:(\/{2,3})?/i, "");
}

/** Any location as it may be shown or stored: a server's URL loses its user, password and parameters. */
export function withoutSecrets(location: string): string {
  const [scheme, server] = SCHEME.exec(location) ?? [];
  if (!scheme || !server) return location;
  const rest = location.slice(scheme.length);
  // An @ past a ? is in a password, and nothing tells whether that began before or after the ?.
  if (/[?#].*@/s.test(rest)) return `${scheme}…`;
  return scheme + rest.slice(rest.lastIndexOf("@") + 1).replace(/[?#].*/s, "");
}
