resources:
  jobs:
    invoices:
      name: billing invoices
      tags:
        project: billing
      email_notifications:
        on_failure:
          - billing-team@example.com
      schedule:
        quartz_cron_expression: 0 0 2 * * ?  # After the shop's export.
        timezone_id: UTC
      environments:
        - environment_key: default
          spec:
            environment_version: "4"
      tasks:
        - task_key: load
          environment_key: default
          spark_python_task:
            python_file: ../src/load.py
            parameters: ["${var.catalog}", invoices]
