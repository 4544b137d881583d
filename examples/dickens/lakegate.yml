# Copy this beside the dickens.json that novels.ts saves, and run `lakegate checkpoint`.
datasources:
  lake:
    location: .

suites:
  dickens: dickens.json

checkpoints:
  shelf:
    class_name: SimpleCheckpoint
    run_name_template: "%Y%m%d-shelf"
    validations:
      - batch_request: { datasource_name: lake, data_asset_name: novels }
        expectation_suite_name: dickens
