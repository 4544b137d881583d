import { commitRow, count, meanMs } from "../figures.ts";
import { atMost, type Scenario } from "../results.ts";

const ADDED_CHECKS = [
  "select sum(quantity) > 0 from <TABLE_NAME>#true",
  "select max(amount) < 10000 from <TABLE_NAME>#true",
  "select count(*) from (select status from <TABLE_NAME> group by status having count(*) < 100) t#0",
  "select count(email) - count(distinct email) from <TABLE_NAME>#0",
];

export const checks: Scenario = async (lab) => {
  const workload = await lab.headline();
  const five = await lab.ours(workload);
  const nine = await lab.ours(workload, { checks: ADDED_CHECKS });
  return {
    title: `Adding a sum, a max, a grouped count and a unique column, at ${count(workload.tableRows)} rows`,
    rows: [
      { rules: 5, ...commitRow(five) },
      { rules: 9, ...commitRow(nine) },
    ],
    targets: [atMost("times as long as with five rules", 3, meanMs(nine) / meanMs(five))],
  };
};
