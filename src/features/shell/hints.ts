// Tells the model when the sandbox was the likely cause of a failure.

const ASK = "If the task needs it, run the command again with unsandboxed: true, which asks the user.";

const SIGNS: [RegExp, string][] = [
  [
    /Read-only file system|\bEROFS\b|Operation not permitted|\bEPERM\b|Device or resource busy/i,
    "The sandbox lets commands write only to the workspace and the temp folder, and not to git hooks.",
  ],
  [
    /Could not resolve host|Temporary failure in name resolution|Network is unreachable|UnknownHostException|\b(EAI_AGAIN|ENETUNREACH)\b/i,
    "In the sandbox, only programs that honour HTTP_PROXY and HTTPS_PROXY reach other machines (Node does with NODE_USE_ENV_PROXY=1).",
  ],
  [
    /Permission denied \(publickey|could not read Username|Unable to locate credentials|gh auth login|\bENEEDAUTH\b|gpg failed to sign/,
    "The sandbox hides the user's credentials.",
  ],
  [
    /docker\.sock|Docker daemon|connect to bus|on socket "|through socket '|authentication agent/,
    "The sandbox hides other programs' sockets.",
  ],
  [/no new privileges|sudo: .*(must be owned|effective uid)/, "Nothing gains privileges in the sandbox."],
];

/** A pipe or a later command can hide a failure, but a command that succeeded may only be quoting one. */
export function sandboxHint(output: string, failed: boolean, readOnly: boolean): string | undefined {
  const evidence = failed ? output : (/: Read-only file system$/m.exec(output)?.[0] ?? "");
  const cause = SIGNS.find(([sign]) => sign.test(evidence))?.[1];
  if (!cause || !readOnly) return cause && `${cause} ${ASK}`;
  // Asking to leave the sandbox would be refused.
  return cause === SIGNS[0]![1] ? "Your profile is read-only. Write scratch files in /tmp." : cause;
}
