/** Tests of stored JSON, cheap enough for every action of a log. Members that a shape does not name are let through. */

export type Shape = (value: unknown) => boolean;

export const text: Shape = (value) => typeof value === "string";
export const number: Shape = (value) => typeof value === "number";
export const count: Shape = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
export const flag: Shape = (value) => typeof value === "boolean";
export const anything: Shape = () => true;

export function oneOf(...allowed: readonly unknown[]): Shape {
  return (value) => allowed.includes(value);
}

export function matching(pattern: RegExp): Shape {
  return (value) => typeof value === "string" && pattern.test(value);
}

export function tuple(...items: readonly Shape[]): Shape {
  return (value) => Array.isArray(value) && value.length === items.length && items.every((item, at) => item(value[at]));
}

export function either(...shapes: readonly Shape[]): Shape {
  return (value) => shapes.some((shape) => shape(value));
}

export function optional(shape: Shape): Shape {
  return (value) => value === undefined || shape(value);
}

export function listOf(item: Shape): Shape {
  return (value) => Array.isArray(value) && value.every((each) => item(each));
}

export function mapOf(member: Shape): Shape {
  return (value) => isObject(value) && Object.values(value).every((each) => member(each));
}

export function object(members: Readonly<Record<string, Shape>>): Shape {
  const named = Object.entries(members);
  return (value) => isObject(value) && named.every(([name, shape]) => shape(value[name]));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function jsonIn(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}
