// Programs that act with the user's credentials or through the user's daemons, and so cannot work in the sandbox.
import { type Finding, grave, routine } from "../concern.ts";
import { hasFlag, type Invocation, operandsOf, setOf, tableOf, valueOf } from "../shell/invocation.ts";

interface Remote {
  needs: string;
  /** Only arguments that match need it. */
  when?: RegExp;
}

const cloud = (when?: RegExp): Remote => ({ needs: "your cloud credentials", when });
const registry = (when: RegExp): Remote => ({ needs: "your registry login", when });
const system = (when?: RegExp): Remote => ({ needs: "this machine's services", when });

const REMOTES = tableOf<Remote>({
  gh: { needs: "your GitHub login" },
  "glab tea hub": { needs: "your login at the forge" },
  "docker docker-compose podman podman-compose nerdctl kind k3d minikube colima vagrant": {
    needs: "your container daemon",
  },
  "ssh sftp mosh ssh-add ssh-copy-id ansible ansible-playbook": { needs: "your SSH keys" },
  "scp rsync": { needs: "your SSH keys", when: /(^| )[^\s/-][^\s/]*:/ },
  "kubectl oc k9s argocd flux istioctl eksctl skaffold": { needs: "your cluster credentials", when: /^(?!kustomize)/ },
  helm: { needs: "your cluster credentials", when: /^(?!lint|template|create|package|dep|show)/ },
  "aws gcloud gsutil bq az azd doctl hcloud linode-cli oci heroku fly flyctl railway s3cmd rclone vault op doppler":
    cloud(),
  "terraform tofu terragrunt": cloud(
    /^(-\S+ )*(plan|apply|destroy|import|refresh|state|(un)?taint|output|force-unlock|workspace|run)/,
  ),
  "pulumi kamal eb nomad neonctl pscale surge": cloud(),
  vercel: cloud(/^(?!dev|build)/),
  "netlify wrangler firebase serverless sls cdk sam sst eas supabase cdktf amplify convex cap cf": cloud(
    /\b(deploy|publish|destroy|delete|remove|rollback|secrets?|login|submit|push|bootstrap)\b|--(remote|linked)/,
  ),
  "npm pnpm yarn bun lerna changeset": registry(
    /^(-\S+ ([^-\s]\S* )?|(npm|changeset|recursive|workspace \S+) ){0,6}(publish|unpublish|deprecate)( |$)|^(dist-tag (add|rm)|owner|access|token|login|adduser|whoami)\b/,
  ),
  "maturin cargo gem poetry uv hatch flit pdm twine vsce ovsx jsr deno dart flutter mix nuget dotnet pod": registry(
    /^((nuget|trunk) |hex\.|pub )?(publish|unpublish|upload|push|yank|delete|owner)( |$)/,
  ),
  "mvn mvnw gradle gradlew": registry(/(^| )(deploy|release:perform|(\S*:)?publish(?!\w*MavenLocal)\w*)( |$)/),
  "semantic-release release-it np gh-pages": registry(/^/),
  mkdocs: registry(/^gh-deploy/),
  goreleaser: registry(/^(?!check|build|init|.*--snapshot)/),
  "sudo doas su pkexec": { needs: "another user's rights" },
  "systemctl launchctl service crontab at shutdown reboot halt poweroff osascript security secret-tool": system(),
  "brew apt apt-get dnf yum apk snap port": system(
    /^(-\S+ )*(install|add|(un|re)install|remove|autoremove|purge|upgrade|services)\b/,
  ),
});

const LOOKS = setOf(
  "ps ls list get describe logs log status view show info inspect images diff top stats whoami plan checks watch",
);
/** Changes that are everyday work and can be taken back. */
const EVERYDAY = setOf("create comment edit review ready checkout rerun reopen build pull start restart");
const DESTROYS =
  /(^|[-:])(delete|destroy|rm|rmi|rb|remove|terminate|purge|prune|drop|uninstall|down|kill|drain|reset|yank|unpublish)($|[-:])/;
const PUBLISHES = /^(publish|deploy|upload|push|release|merge|apply)$/;
const GH_READS = /^(\S+ (view|list|ls|status|diff|checks|watch)|search \S+|status)( |$)/;
const GH_VALUED = ["-R", "--repo"];

export function remoteFinding({ name, args, words }: Invocation): Finding | undefined {
  const remote = REMOTES.get(name);
  if (!remote || remote.when?.test(args.join(" ")) === false) return undefined;
  if (/^(--version|-v|help|completion|version --client)$/.test(args.join(" ")) || args.at(-1) === "--help") return {};
  // A rehearsal of publishing needs no login.
  if (remote.needs.includes("registry") && args.some((arg) => /^--dry-run(=true)?$/.test(arg))) return {};

  const operands = operandsOf(args, GH_VALUED);
  const base = { outside: true, familiar: true };
  if (name === "gh" && isGhRead(args, operands))
    return {
      ...base,
      readOnly: true,
      stem: operands[0] === "api" ? 2 : 3,
      concern: routine(`It reads with ${remote.needs}.`),
    };
  const verbs = operands.slice(0, 4);
  if (verbs.some((verb) => DESTROYS.test(verb)))
    return { ...base, concern: grave(`It deletes or stops something, with ${remote.needs}.`) };
  if (verbs.some((verb) => PUBLISHES.test(verb)))
    return { ...base, concern: grave(`It publishes or deploys something, with ${remote.needs}.`) };
  const verb = words
    .slice(0, 4)
    .findIndex((word) => LOOKS.has(word) || EVERYDAY.has(word) || /^(describe|list)-/.test(word));
  const mild =
    verb > 0 &&
    !/SSH|rights/.test(remote.needs) &&
    words.slice(1, verb).every((word) => /^(?!run|exec|auth|api)[a-z][\w-]*$/.test(word));
  return { ...base, stem: mild ? verb + 1 : undefined, concern: (mild ? routine : grave)(`It needs ${remote.needs}.`) };
}

function isGhRead(args: string[], operands: string[]): boolean {
  // A filter can print the environment, and with it a token.
  if (
    args.some((arg) =>
      /^--(web|show-token|hostname)\b|(?<![.\w])(\$ENV|env)\b(?![-/ ]\w)|:\/\/(?!(api\.)?github\.com\/)/.test(arg),
    )
  )
    return false;
  if (operands[0] === "auth") return operands[1] === "status" && !hasFlag(args, "-t");
  if (operands[0] !== "api") return GH_READS.test(operands.join(" "));
  const methods = args.flatMap((arg, index) =>
    /^(-\w*X|--method)/.test(arg) ? (valueOf(args.slice(index), "-X", "--method") ?? "") : [],
  );
  if (args.some((arg) => /^(--input|\0)|=@/.test(arg))) return false;
  if (operands.includes("graphql")) return args.every((arg) => !/\bmutation\b|\0/.test(arg));
  if (methods.length > 0) return methods.every((method) => method.toUpperCase() === "GET");
  return !args.some((arg) => /^(-\w*[fF]|--(raw-)?field)/.test(arg));
}
