/** The messages and rules that the stream benchmark and the soak share. */

export const SCHEMA = "id bigint, customer string, region string, amount double, quantity int, at timestamp";

export const RULES = [
  ["has id", "id is not null", "fail"],
  ["has customer", "customer is not null and length(customer) > 3", "fail"],
  ["known region", "region in ('eu', 'us', 'apac', 'latam')", "fail"],
  ["positive amount", "amount > 0", "quarantine"],
  ["sane quantity", "quantity between 1 and 100", "warn"],
].map(([name, predicate, action]) => ({ kind: "row", name, predicate, action }));

const REGIONS = ["eu", "us", "apac", "latam"];

/** One in 10,000 breaks a rule, so each large batch also writes to the error table. */
export function message(id: number): string {
  return JSON.stringify({
    id,
    customer: `customer-${(id * 7919) % 100_003}`,
    region: REGIONS[id % REGIONS.length],
    amount: id % 10_000 === 9999 ? -1 : (1 + ((id * 31) % 99_999)) / 100,
    quantity: 1 + (id % 100),
    at: new Date(1_767_225_600_000 + id * 10).toISOString(),
  });
}
