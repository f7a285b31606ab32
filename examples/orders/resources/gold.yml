resources:
  jobs:
    gold:
      name: orders gold
      description: Sums revenue by day and country.
      tags:
        owner: finance-analytics
      # This job has its own alert and environment version, so the mutators leave both alone.
      email_notifications:
        on_failure: [finance-analytics@example.com]
      trigger:
        table_update:
          table_names: ["${var.catalog}.${var.schema}.silver_orders"]
      environments:
        - environment_key: default
          spec:
            environment_version: "5"
      tasks:
        - task_key: summarise
          environment_key: default
          notebook_task:
            notebook_path: ../src/gold.sql
            base_parameters:
              schema: ${var.catalog}.${var.schema}
