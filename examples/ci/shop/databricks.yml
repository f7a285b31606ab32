# The targets that the pipelines beside this folder expect. Each workspace's address comes from the pipeline.
bundle:
  name: shop

variables:
  pull_request:
    description: The number of the pull request that a preview is for.
    default: "0"

resources:
  jobs:
    report:
      name: report
      tasks:
        - task_key: main
          notebook_task:
            notebook_path: report.py

targets:
  preview:
    default: true
    workspace:
      root_path: ~/.bundle/${bundle.name}/preview-${var.pull_request}
    presets:
      name_prefix: "[PR ${var.pull_request}] "
      trigger_pause_status: PAUSED

  acc:
    mode: production
    workspace:
      root_path: ~/.bundle/${bundle.name}/${bundle.target}

  prd:
    mode: production
    workspace:
      root_path: ~/.bundle/${bundle.name}/${bundle.target}
