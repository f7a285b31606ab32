# One pipeline: a pull request is checked and previewed, main is released, and the schedule looks for drift.
# The variable groups databricks-preview, -acc and -prd each hold DATABRICKS_HOST and DATABRICKS_CLIENT_ID.
trigger: [main]
pr: none # In Azure Repos, a branch policy for build validation starts it.

schedules:
  - cron: "17 3 * * *"
    branches:
      include: [main]
    always: true

pool:
  vmImage: ubuntu-latest

variables:
  BUNDLE: shop # The folder with databricks.yml.

stages:
  - stage: review
    condition: eq(variables['Build.Reason'], 'PullRequest')
    jobs:
      - job: check
        steps:
          - checkout: self
            fetchDepth: 2 # The merge commit's first parent is the branch that it goes into.
          - task: UsePythonVersion@0
            inputs:
              versionSpec: "3.12"
          - bash: pip install -r requirements-ci.txt
          - bash: dabwright validate --recursive --all-targets --offline --strict
          - bash: dabwright diff --recursive --all-targets --base HEAD^ -o markdown > "$AGENT_TEMPDIRECTORY/diff.md"
          - bash: |
              set -euo pipefail
              jq -Rs '{comments: [{content: .}], status: "closed"}' "$AGENT_TEMPDIRECTORY/diff.md" |
                curl --fail --silent --show-error --json @- -H "Authorization: Bearer $SYSTEM_ACCESSTOKEN" \
                  "$REPOSITORY/pullRequests/$SYSTEM_PULLREQUEST_PULLREQUESTID/threads?api-version=7.1"
            displayName: Comment
            env:
              REPOSITORY: $(System.CollectionUri)$(System.TeamProjectId)/_apis/git/repositories/$(Build.Repository.ID)
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - job: preview
        dependsOn: check
        condition: and(succeeded(), ne(variables['System.PullRequest.IsFork'], 'True'))
        variables:
          - group: databricks-preview
        steps:
          - task: UsePythonVersion@0
            inputs:
              versionSpec: "3.12"
          - bash: pip install -r requirements-ci.txt
          - bash: dabwright deploy -C "$BUNDLE" -t preview --var "pull_request=$SYSTEM_PULLREQUEST_PULLREQUESTID" --auto-approve
            env:
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)

  - stage: build
    dependsOn: []
    condition: and(eq(variables['Build.SourceBranch'], 'refs/heads/main'), ne(variables['Build.Reason'], 'Schedule'))
    jobs:
      - job: build
        steps:
          - task: UsePythonVersion@0
            inputs:
              versionSpec: "3.12"
          - bash: pip install -r requirements-ci.txt
          - bash: |
              set -e
              dabwright build -C "$BUNDLE" --out "$BUILD_ARTIFACTSTAGINGDIRECTORY/bundle.zip"
              cp requirements-ci.txt "$BUILD_ARTIFACTSTAGINGDIRECTORY"
          - publish: $(Build.ArtifactStagingDirectory)
            artifact: bundle

  - stage: acc
    dependsOn: build
    jobs:
      - deployment: acc
        environment: acc
        variables:
          - group: databricks-acc
        strategy:
          runOnce:
            deploy:
              steps:
                - task: UsePythonVersion@0
                  inputs:
                    versionSpec: "3.12"
                - bash: pip install -r "$PIPELINE_WORKSPACE/bundle/requirements-ci.txt"
                - bash: dabwright deploy --from "$PIPELINE_WORKSPACE/bundle/bundle.zip" -t acc --fail-on-drift
                  env:
                    SYSTEM_ACCESSTOKEN: $(System.AccessToken)

  - stage: prd
    dependsOn: acc
    jobs:
      - deployment: prd
        environment: prd # Give it an approval check, and the promotion waits for it.
        variables:
          - group: databricks-prd
        strategy:
          runOnce:
            deploy:
              steps:
                - task: UsePythonVersion@0
                  inputs:
                    versionSpec: "3.12"
                - bash: pip install -r "$PIPELINE_WORKSPACE/bundle/requirements-ci.txt"
                - bash: dabwright deploy --from "$PIPELINE_WORKSPACE/bundle/bundle.zip" -t prd --fail-on-drift
                  env:
                    SYSTEM_ACCESSTOKEN: $(System.AccessToken)

  - stage: nightly
    dependsOn: []
    condition: eq(variables['Build.Reason'], 'Schedule')
    jobs:
      - job: drift
        variables:
          - group: databricks-prd
        steps:
          - checkout: self
            fetchDepth: 0
          - task: UsePythonVersion@0
            inputs:
              versionSpec: "3.12"
          - bash: pip install -r requirements-ci.txt
          - bash: |
              set -e
              # The main branch may be waiting for its promotion.
              commit=$(dabwright summary -C "$BUNDLE" -t prd -o json | python -c "import json, sys; print(json.load(sys.stdin)['live']['commit'])")
              git switch --detach -- "$commit"
              dabwright plan -C "$BUNDLE" -t prd --exit-code
            env:
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - job: clean_up # No trigger fires when a pull request is closed.
        variables:
          - group: databricks-preview
        steps:
          - task: UsePythonVersion@0
            inputs:
              versionSpec: "3.12"
          - bash: pip install -r requirements-ci.txt
          - bash: |
              set -euo pipefail
              for status in completed abandoned; do
                curl --fail --silent --show-error -H "Authorization: Bearer $SYSTEM_ACCESSTOKEN" \
                  "$REPOSITORY/pullRequests?searchCriteria.status=$status&api-version=7.1" | jq '.value[].pullRequestId'
              done | while read -r number; do
                dabwright destroy -C "$BUNDLE" -t preview --var "pull_request=$number" --auto-approve
              done
            env:
              REPOSITORY: $(System.CollectionUri)$(System.TeamProjectId)/_apis/git/repositories/$(Build.Repository.ID)
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)
