resources:
  jobs:
    bronze:
      name: orders bronze
      description: Loads new order files as they are.
      tags:
        owner: orders-team
      schedule:
        quartz_cron_expression: 0 0 5 * * ?
        timezone_id: Europe/Amsterdam
      environments:
        - environment_key: default
      tasks:
        - task_key: load
          environment_key: default
          spark_python_task:
            python_file: ../src/bronze.py
            parameters: ["${var.catalog}.${var.schema}", "${workspace.file_path}/data"]
