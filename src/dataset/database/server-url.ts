import { LakegateError } from "../../errors.ts";

/** Parsed here and not by a driver, whose error would quote the URL. */
export function serverUrl(location: string): URL {
  // `user@/database?host=/folder` is how PostgreSQL names a socket, but a URL with a user must have a host.
  const text = location.replace(/^(\w+)\+\w+:/, "$1:").replace(/^([^/]+\/\/[^/?#]*@)\//, "$1localhost/");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // With a bare / or # in the password, the user's name would be taken for the host.
  if (url && url.hash === "" && !(url.pathname + url.search).includes("@") && !/%(?![\da-f]{2})/i.test(text))
    return url;
  throw new LakegateError(
    "invalid",
    "The database's URL is malformed. Write it as scheme://user:password@host:port/database, with any of @ / ? # % in a name or password percent-encoded.",
  );
}

/** The text with the URL's passwords blanked out, in case a driver or server has repeated one. */
export function withoutPasswords(text: string, url: URL): string {
  const parameters = [...url.searchParams].filter(([name]) => /pass/i.test(name)).map(([, value]) => value);
  return [
    url.password,
    new URLSearchParams(`=${url.password.replaceAll("+", "%2B")}`).get(""),
    ...parameters,
  ].reduce<string>((clean, password) => (password ? clean.replaceAll(password, "***") : clean), text);
}
