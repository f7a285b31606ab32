"""A bundle on the shared Spark server, driven through the command line."""

import json
import re

from support.commands import dabwright, write_files

SCRIPT_JOB = {
    "name": "j",
    "environments": [{"environment_key": "e", "spec": {"environment_version": "4"}}],
    "tasks": [{"task_key": "t", "environment_key": "e", "spark_python_task": {"python_file": "task.py"}}],
}


class LocalBundle:
    """It is named after the test's folder, and so is its catalog. `CAT` in a file or a query stands for that."""

    def __init__(self, root, directory):
        self.root = root
        self.catalog = re.sub(r"\W", "_", root.parent.name).lower()
        self.volume = directory / "volumes" / self.catalog / "s" / "v"

    def write(self, files):
        named = {
            name: (json.dumps(content) if isinstance(content, dict) else content).replace("CAT.", f"{self.catalog}.")
            for name, content in files.items()
        }
        write_files(self.root, {name: text.replace("/CAT/", f"/{self.catalog}/") for name, text in named.items()})

    def deploy(self, files, **resources):
        self.write(
            {
                **files,
                **({"databricks.yml": {"bundle": {"name": self.catalog}, "resources": resources}} if resources else {}),
            }
        )
        return self.command("deploy", "--local", "--auto-approve", "--ignore", "preflight").ok

    def pipeline(self, **settings):
        libraries = [{"glob": {"include": "src/**"}}]
        own = {"name": self.catalog, "serverless": True, "catalog": self.catalog, "schema": "s", "libraries": libraries}
        return {key: value for key, value in (own | settings).items() if value is not None}

    def arrive(self, files):
        write_files(self.volume, files)

    def command(self, *arguments):
        return dabwright(self.root, *arguments)

    def run(self, key, *flags):
        return self.command("run", key, "--local", *flags)

    def rows(self, *queries):
        """The rows of each query, as sorted lists, from one task."""
        listed = (
            f"(SELECT to_json(collect_list(struct(*)), map('ignoreNullFields', 'false')) FROM ({q})) AS q{n}"
            for n, q in enumerate(queries)
        )
        text = f"USE {self.catalog}.s; SELECT {', '.join(listed)}".replace("CAT.", f"{self.catalog}.")
        (found,) = self.command("local", "sql", text, "-o", "json").ok.json
        return [sorted((list(row.values()) for row in json.loads(rows)), key=str) for rows in found.values()]
