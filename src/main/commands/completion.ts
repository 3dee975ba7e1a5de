// Each shell's script asks snaffle itself, so completions come from the same table as the help, and never go stale.
import { defineSubcommand, oneOf, type Subcommand } from "../cli.ts";
import { printLine } from "../output.ts";
import { SUBCOMMANDS } from "../subcommands.ts";
import runCommand from "./run.ts";

const SCRIPTS = {
  bash: `_snaffle() {
  local IFS=$'\\n'
  COMPREPLY=($(snaffle completion --for -- "\${COMP_WORDS[@]:1:COMP_CWORD}" | cut -f1))
}
complete -o default -F _snaffle snaffle`,
  zsh: `#compdef snaffle
_snaffle() {
  local -a found=(\${(f)"$(snaffle completion --for -- "\${(@)words[2,CURRENT]}" | tr '\\t' :)"})
  _describe snaffle found || _files
}
compdef _snaffle snaffle`,
  fish: `complete -c snaffle -a '(set -l word (commandline -ct); snaffle completion --for -- (commandline -opc)[2..] "$word")'`,
};

type Candidate = [word: string, meaning: string];

/** The words that the usage forms spell out after those typed, such as `list` after `sessions`. */
const actionsOf = ({ usage }: Subcommand, typed: string[]): Candidate[] =>
  Object.entries(usage).flatMap(([form, meaning]) => {
    const choices = form.split(" ").map((word) => word.replace(/[[\]]/g, "").split("|"));
    if (!typed.every((word, index) => choices[index]?.includes(word))) return [];
    return (choices[typed.length] ?? [])
      .filter((word) => /^[a-z]/.test(word))
      .map((word): Candidate => [word, meaning]);
  });

async function candidates(before: string[], word: string): Promise<Candidate[]> {
  const named = Object.hasOwn(SUBCOMMANDS, before[0] ?? "") ? SUBCOMMANDS[before[0]!] : undefined;
  const command: Subcommand = named ? (await named.load()).default : runCommand;
  const flags = Object.entries(command.flags);
  const waiting = flags.find(([name, { type }]) => type === "string" && before.at(-1) === `--${name}`)?.[1];
  if (waiting) return waiting.choices?.map((choice) => [choice, ""]) ?? [];
  if (word.startsWith("-")) return [...flags.map(([name, { help }]): Candidate => [`--${name}`, help]), ["--help", ""]];
  if (before.length === 0) return Object.entries(SUBCOMMANDS).map(([name, { summary }]) => [name, summary]);
  return named ? actionsOf(command, before) : [];
}

export default defineSubcommand({
  usage: {
    "completion bash|zsh|fish": "Print the script that completes commands and flags in that shell",
    "completion --for -- [WORD...]": "What that script calls",
  },
  flags: { for: { type: "boolean", help: "List the completions of the words after --" } },
  examples: [
    `echo 'eval "$(snaffle completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(snaffle completion zsh)"' >> ~/.zshrc`,
    "snaffle completion fish > ~/.config/fish/completions/snaffle.fish",
  ],
  async run(args, flags) {
    if (!flags.for)
      return printLine(SCRIPTS[await oneOf(args[0] ?? "", ["bash", "zsh", "fish"], "snaffle completion")]);
    const word = args.pop() ?? "";
    for (const candidate of new Map(await candidates(args, word)))
      if (candidate[0].startsWith(word)) printLine(candidate.join("\t").trimEnd());
  },
});
