import pytest
from support.bundles import write_bundle
from support.commands import write_files

import dabwright

JOB = """
resources:
  jobs:
    greet:
      name: greet
      parameters: [{name: who, default: nobody}]
      environments: [{environment_key: default, spec: {environment_version: "4"}}]
      tasks:
        - task_key: say
          environment_key: default
          spark_python_task: {python_file: greet.py, parameters: ["{{job.parameters.who}}"]}
"""
FILES = {"greet.py": "import sys\nprint('hello', sys.argv[1])"}


def test_a_whole_life_on_the_embedded_workspace(tmp_path):
    with dabwright.Project(write_bundle(tmp_path, JOB, FILES), local=True) as project:
        assert project.plan().actions == {"jobs.greet": "create"}
        project.deploy()
        assert project.plan().is_empty
        assert not project.sync().upload

        result = project.run("greet", dabwright.RunOptions(params={"who": "world"}))
        assert (result.succeeded, result.tasks[0].printed.strip()) == (True, "hello world")

        [job] = project.summary()
        project.unbind("greet")
        assert project.plan().actions == {"jobs.greet": "create"}
        project.bind("greet", job.id, auto_approve=True)
        assert project.plan().is_empty

        with pytest.raises(dabwright.DabwrightError, match="needs approval"):
            project.destroy()
        project.destroy(auto_approve=True)
        assert project.client.get("/api/2.2/jobs/list").get("jobs", []) == []


def test_a_new_standard_stops_a_deploy_but_not_a_look_or_a_clean_up(tmp_path):
    with dabwright.Project(write_bundle(tmp_path, JOB, FILES), local=True) as project:
        project.deploy()
        write_files(tmp_path, {"dabwright.yml": "standards: {owner: {for: jobs, path: tags.owner, required: true}}"})
        assert [found.id for found in project.validate().diagnostics] == ["standard/owner"]
        with pytest.raises(dabwright.DabwrightError, match=r"tags\.owner"):
            project.deploy()
        assert [job.key for job in project.summary()] == ["greet"]
        project.destroy(auto_approve=True)
