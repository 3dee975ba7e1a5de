// Paths below the user's home folder that get special care.

const paths = (list: string) => list.trim().split(/\s+/);

/** Hidden: keys, tokens, and places where they collect. */
export const CREDENTIALS = [
  ...paths(`
    .ssh .gnupg .pki .password-store .local/share/keyrings .local/share/kwalletd .config/op .config/sops .vault-token
    .aws .azure .oci .kube .docker .config/gcloud .config/doctl .config/rclone .config/containers/auth.json .fly .boto .s3cfg
    .terraform.d/credentials.tfrc.json .pulumi/credentials.json .config/.wrangler .local/share/com.vercel.cli
    .netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .pgpass .my.cnf
    .npmrc .yarnrc.yml .pypirc .config/pypoetry/auth.toml .cargo/credentials .cargo/credentials.toml .gem/credentials
    .gradle/gradle.properties .m2/settings-security.xml .config/composer/auth.json .cache/huggingface/token
    .snaffle .claude.json .claude/.credentials.json .codex/auth.json .pi/agent/auth.json .gemini/oauth_creds.json
    .local/share/opencode/auth.json .config/github-copilot
    .bash_history .zsh_history .local/share/fish/fish_history .psql_history .mysql_history .Xauthority
    .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge
    snap/firefox snap/chromium Library/Keychains Library/Cookies Library/Safari
  `),
  ...paths("Google/Chrome Firefox BraveSoftware").map((browser) => `Library/Application Support/${browser}`),
];

/** Read-only even where the home folder is writable, since other programs run what these hold. */
export const STARTUP_FILES = paths(`
  .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout
  .xprofile .config/fish .config/autostart .config/systemd .config/environment.d .gitconfig .config/git .ssh
  .local/bin Library/LaunchAgents
`);
