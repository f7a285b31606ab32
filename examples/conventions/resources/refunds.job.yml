resources:
  jobs:
    refunds:
      name: billing refunds
      tags:
        project: biling
      email_notifications:
        on_failure:
          - former-colleague@example.com
      schedule:
        quartz_cron_expression: 0 0 4 * * ?  # After the payments.
        timezone_id: UTC
      environments:
        - environment_key: default
          spec:
            environment_version: "2"
      tasks:
        - task_key: load
          environment_key: default
          spark_python_task:
            python_file: ../src/load.py
            parameters: ["${var.catalog}", refunds]
