# lakegate write people people.csv --rules people.yaml --env prod
product_id: crm
dq_env:
  DEV:
    table_name: dev.people
    action_if_failed: ignore
  PROD:
    table_name: prod.people
    action_if_failed: drop
defaults:
  rule_type: row_dq
rules:
  - rule: age_present
    column_name: age
    expectation: age is not null
    tag: completeness
  - rule: age_plausible
    column_name: age
    expectation: age between 1 and 100
    tag: validity
  - rule: has_rows
    rule_type: agg_dq
    expectation: count(id) > 0
    action_if_failed: fail
