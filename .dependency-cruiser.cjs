// Imports point down this list only. Folders on one line do not import each other.
const LAYERS = [
  ["main"],
  ["ui", "testing"],
  ["servers", "fleet"],
  ["agents"],
  ["client"],
  ["host"],
  ["features"],
  ["providers"],
  ["engine"],
  ["session", "exec"],
  ["config"],
  ["plugin"],
  ["protocol"],
  ["base"],
];

const inAny = (folders) => `^src/(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

const downwards = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) =>
    forbid(
      `${folder}-imports-down`,
      { path: inAny([folder]) },
      { path: "^src/", pathNot: inAny([folder, ...LAYERS.slice(depth + 1).flat()]) },
    ),
  ),
);

module.exports = {
  forbidden: [
    ...downwards,
    forbid(
      "fronts-know-the-protocol-only",
      { path: inAny(["ui", "client"]) },
      { path: "^src/", pathNot: inAny(["ui", "client", "protocol", "base"]) },
    ),
    forbid(
      "features-are-independent",
      { path: "^src/features/([^/]+)/" },
      { path: "^src/features/", pathNot: "^src/features/$1/" },
    ),
    forbid(
      "features-use-the-plugin-interface",
      { path: inAny(["features"]) },
      { path: inAny(["engine", "session", "providers"]) },
    ),
  ],
  // Its parser reads no JSX, so .oxlintrc.json holds the web UI to the same rule.
  options: { parser: "swc", doNotFollow: { path: "node_modules" }, exclude: "node_modules|\\.tsx$" },
};
