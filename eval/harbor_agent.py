"""snaffle as a Harbor agent, for Terminal-Bench and Harbor's other data sets. docs/eval.md has the command."""

import json
import shlex
from pathlib import Path

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.installed.node_install import nvm_node_install_snippet

CHECKOUT = Path(__file__).parent.parent
FOLDER = "/installed-agent/snaffle"
# Node is called by its path, so the task's own PATH stays as it is.
SNAFFLE = f"{FOLDER}/node {FOLDER}/node_modules/snaffle/bin/snaffle.js"
# The task's container is the sandbox, and bubblewrap cannot start inside most.
SETTINGS = "sandbox.enabled = false"
# A failed check, a limit or a refused call still leaves work for the verifier to judge.
FINISHED = "0|3|4|5"


class Snaffle(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, base_url=True)
    MODEL_CONNECTION = ModelConnectionSpec(
        api_key_destination_names={"default": "SNAFFLE_API_KEY"},
        # Anthropic's variable, unlike snaffle's own, is given without the /v1.
        base_url_destination_names={"anthropic": "ANTHROPIC_BASE_URL", "default": "SNAFFLE_BASE_URL"},
    )

    @staticmethod
    def name():
        return "snaffle"

    def get_version_command(self):
        return f"{SNAFFLE} --version"

    async def install(self, environment):
        version = json.loads((CHECKOUT / "package.json").read_text())["version"]
        package = CHECKOUT / f"snaffle-{version}.tgz"
        if not package.exists():
            raise FileNotFoundError(f"{package} is missing. Run `npm pack` in {CHECKOUT}.")
        await self.ensure_system_dependencies(environment, ("curl", "git"))
        await self.exec_as_root(environment, command=f"mkdir -p -m 777 {FOLDER}")
        await environment.upload_file(package, f"{FOLDER}/snaffle.tgz")
        has_node = "node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' && command -v npm"
        await self.exec_as_agent(
            environment,
            command=f"cd {FOLDER} && {{ {has_node} || {{ {nvm_node_install_snippet()}; }}; }}"
            ' && ln -sf "$(command -v node)" node && npm install --prefix . --no-audit --no-fund ./snaffle.tgz'
            f" && mkdir -p home && echo {shlex.quote(SETTINGS)} > home/config.toml",
        )

    @with_prompt_template
    async def run(self, instruction, environment, context):
        logs = shlex.quote(str(self.environment_logs_dir))
        await self.exec_as_agent(
            environment,
            env={**self.model_connection.env, "SNAFFLE_HOME": f"{FOLDER}/home", "SNAFFLE_MODEL": self.model_name},
            command=f"{SNAFFLE} --yolo --output-format stream-json -p -- {shlex.quote(instruction)}"
            f" < /dev/null > {logs}/snaffle.jsonl; code=$?;"
            f" {SNAFFLE} sessions export --format atif -o {logs}/trajectory.json;"
            f" case $code in {FINISHED}) ;; *) exit $code;; esac",
        )

    def populate_context_post_run(self, context):
        log = self.logs_dir / "snaffle.jsonl"
        # From the replies and not the result record, which a run that timed out never printed.
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        replies = [event for event in map(json.loads, lines) if event["type"] == "model.responded"]

        def tokens(*kinds):
            return sum(reply["usage"][kind] for reply in replies for kind in kinds)

        context.n_input_tokens = tokens("input", "cacheRead", "cacheWrite")
        context.n_cache_tokens = tokens("cacheRead")
        context.n_output_tokens = tokens("output")
        costs = [reply["cost"] for reply in replies]
        context.cost_usd = None if None in costs or not costs else sum(costs)
